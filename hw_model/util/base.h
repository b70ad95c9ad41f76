/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HW_MODEL_BASE_H
#define HW_MODEL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define NS_PER_US		1000ULL
#define NS_PER_MS		1000000ULL
#define BIT(n)			(1U << (n))
#define container_of(ptr, type, member) \
	((type *)(void *)((char *)(ptr) - offsetof(type, member)))

static inline uint32_t min_u32(uint32_t a, uint32_t b)
{
	return a < b ? a : b;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static inline bool all_zero(const void *buf, size_t len)
{
	const uint8_t *bytes = buf;
	uint8_t seen = 0;

	for (size_t i = 0; i < len; i++)
		seen |= bytes[i];
	return !seen;
}

/* For the reserved fields of the hardware interface. */
#define IS_ZERO(field)		all_zero(&(field), sizeof(field))

#endif /* HW_MODEL_BASE_H */
