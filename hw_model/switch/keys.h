/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The settings by name: their ranges and defaults, and reading them from text. */
#ifndef HW_MODEL_SWITCH_KEYS_H
#define HW_MODEL_SWITCH_KEYS_H

#include "switch/plan.h"

/* Room for the largest set, whether of ports or of VLANs. */
#define SET_WORDS	(VLAN_IDS / 32)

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

/* "KEY[:INDEXES]=VALUE", read and checked. */
struct assignment {
	const struct key *key;
	uint32_t indexes[SET_WORDS];
	uint32_t value[SET_WORDS];
};

static inline bool key_is_indexed(const struct key *key)
{
	return key->kind != KEY_SET && key->words > 1;
}

static inline uint32_t *key_field(const struct key *key, const void *settings)
{
	return (uint32_t *)(void *)((char *)settings + key->offset);
}

void settings_init(void *settings, enum key_scope scope);
bool assignment_parse(struct assignment *assignment, char *text, struct plan_error *error);
void assignment_apply(const struct assignment *assignment, void *settings);
/* What no one key can get wrong. Returns NULL, or what is wrong. */
const char *port_settings_conflict(const struct port_settings *settings);
struct ets_config port_settings_ets(const struct port_settings *settings);

bool parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *number);
/* Reads a list such as 0-2,5 into @set, of SET_WORDS. */
bool parse_list(const char *text, unsigned int max, uint32_t *set);
/* Returns false, for the caller to return. */
bool plan_refuse(struct plan_error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif /* HW_MODEL_SWITCH_KEYS_H */
