/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The settings by name: their ranges and defaults. */
#ifndef HW_MODEL_SWITCH_KEYS_H
#define HW_MODEL_SWITCH_KEYS_H

#include "switch/settings.h"

enum key_scope { KEY_FABRIC, KEY_SWITCH, KEY_PORT };
enum key_kind { KEY_NUMBER, KEY_FRACTION, KEY_FLAG, KEY_CHOICE, KEY_SET };

struct key {
	const char *name;
	enum key_scope scope;
	size_t offset;			/* in the scope's settings */
	unsigned int words;		/* one for each index, but for a set */
	enum key_kind kind;
	uint32_t min, max;		/* of a set, its members */
	uint32_t initial;
	const char *word;		/* what SETTING_WORD stands for, if it is allowed */
	const char *const *choices;	/* from 0 to @max */
	bool initially_index;
	bool fixed;			/* cannot change in a running fabric */
};

/* Ends with a key that has no name. */
extern const struct key keys[];

static inline bool key_is_indexed(const struct key *key)
{
	return key->kind != KEY_SET && key->words > 1;
}

static inline uint32_t *key_field(const struct key *key, const void *settings)
{
	return (uint32_t *)(void *)((char *)settings + key->offset);
}

/* Gives each of the scope's settings its default. */
void settings_init(void *settings, enum key_scope scope);

#endif /* HW_MODEL_SWITCH_KEYS_H */
