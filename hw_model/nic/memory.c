// SPDX-License-Identifier: GPL-2.0-or-later
/* The device's own memory, which is allocated when first used. */
#include <stdlib.h>

#include "nic/device.h"

uint8_t *device_memory(struct nic *nic)
{
	if (!nic->memory)
		nic->memory = calloc(1, NIC_MEMORY_SIZE);
	return nic->memory;
}

static uint8_t *locate(struct nic *nic, uint64_t bar_offset, unsigned int size)
{
	uint64_t at = bar_offset - NIC_MEMORY_OFFSET;

	if (size > sizeof(uint64_t) || at > NIC_MEMORY_SIZE - size || !device_memory(nic))
		return NULL;
	return nic->memory + at;
}

bool device_memory_load(struct nic *nic, uint64_t bar_offset, unsigned int size, uint64_t *value)
{
	const uint8_t *bytes = locate(nic, bar_offset, size);
	uint64_t raw = 0;

	if (bytes)
		memcpy(&raw, bytes, size);
	*value = le64toh(raw);
	return bytes;
}

bool device_memory_store(struct nic *nic, uint64_t bar_offset, unsigned int size, uint64_t value)
{
	uint8_t *bytes = locate(nic, bar_offset, size);
	uint64_t raw = htole64(value);

	if (bytes)
		memcpy(bytes, &raw, size);
	return bytes;
}
