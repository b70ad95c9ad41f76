/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HW_MODEL_RANDOM_H
#define HW_MODEL_RANDOM_H

#include <stdint.h>

/* Also a hash: every bit of @x moves every bit of the result. */
static inline uint64_t random_mix(uint64_t x)
{
	x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
	x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
	return x ^ (x >> 31);
}

/* SplitMix64, whose output is good from the first number of any seed. */
static inline uint64_t random_next(uint64_t *state)
{
	*state += 0x9e3779b97f4a7c15ULL;
	return random_mix(*state);
}

#endif /* HW_MODEL_RANDOM_H */
