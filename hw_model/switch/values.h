/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the numbers and lists of a plan. Each function returns false for bad text. */
#ifndef HW_MODEL_SWITCH_VALUES_H
#define HW_MODEL_SWITCH_VALUES_H

#include "switch/settings.h"

/* Room for the largest set, whether of ports or of VLANs. */
#define SET_WORDS	(VLAN_IDS / 32)

bool parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *number);
/* @max is in millionths too. */
bool parse_fraction(const char *text, uint32_t max, uint64_t *millionths);
/* Reads a list such as 0-2,5 into @set, of SET_WORDS. */
bool parse_list(const char *text, unsigned int max, uint32_t *set);

#endif /* HW_MODEL_SWITCH_VALUES_H */
