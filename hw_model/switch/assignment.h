/* SPDX-License-Identifier: GPL-2.0-or-later */
/* "KEY[:INDEXES]=VALUE", read and checked against the table of keys. */
#ifndef HW_MODEL_SWITCH_ASSIGNMENT_H
#define HW_MODEL_SWITCH_ASSIGNMENT_H

#include "switch/keys.h"
#include "switch/plan_error.h"
#include "switch/values.h"

struct assignment {
	const struct key *key;
	uint32_t indexes[SET_WORDS];
	uint32_t value[SET_WORDS];
};

bool assignment_parse(struct assignment *assignment, char *text, struct plan_error *error);
void assignment_apply(const struct assignment *assignment, void *settings);

#endif /* HW_MODEL_SWITCH_ASSIGNMENT_H */
