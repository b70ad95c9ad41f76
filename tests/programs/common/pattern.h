/* SPDX-License-Identifier: GPL-2.0-only */
/* Test data that two nodes can each derive from a seed. */
#ifndef PATTERN_H
#define PATTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Fills the memory that nothing may write. */
#define GUARD 0xa5

uint64_t random_next(uint64_t *state);
size_t random_below(uint64_t *state, size_t limit);
void random_fill(uint8_t *bytes, size_t length, uint64_t seed);
bool is_guard(const uint8_t *bytes, size_t length);

#endif /* PATTERN_H */
