// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "pattern.h"

/* SplitMix64, which gives unrelated streams even for neighbouring seeds. */
uint64_t random_next(uint64_t *state)
{
	uint64_t value = *state += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

size_t random_below(uint64_t *state, size_t limit)
{
	return random_next(state) % limit;
}

void random_fill(uint8_t *bytes, size_t length, uint64_t seed)
{
	size_t done = 0;

	for (; length - done >= sizeof(uint64_t); done += sizeof(uint64_t)) {
		uint64_t word = random_next(&seed);

		memcpy(bytes + done, &word, sizeof(word));
	}
	for (; done < length; done++)
		bytes[done] = random_next(&seed);
}

bool is_guard(const uint8_t *bytes, size_t length)
{
	return !length || (bytes[0] == GUARD && !memcmp(bytes, bytes + 1, length - 1));
}
