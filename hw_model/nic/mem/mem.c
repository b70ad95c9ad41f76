// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "nic/base/limits.h"
#include "nic/mem/mem.h"
#include "util/table.h"

void rnic_mem_reset(struct nic_mem *mem)
{
	rnic_table_clear(&mem->mrs, free);
	free(mem->device_memory);
	mem->device_memory = NULL;
}

uint8_t *rnic_device_memory(struct nic_mem *mem)
{
	if (!mem->device_memory)
		mem->device_memory = calloc(1, NIC_MEMORY_SIZE);
	return mem->device_memory;
}

static uint8_t *locate(struct nic_mem *mem, uint64_t bar_offset, unsigned int size)
{
	uint64_t at = bar_offset - NIC_MEMORY_OFFSET;

	if (size > sizeof(uint64_t) || at > NIC_MEMORY_SIZE - size || !rnic_device_memory(mem))
		return NULL;
	return mem->device_memory + at;
}

bool rnic_device_memory_load(struct nic_mem *mem, uint64_t bar_offset, unsigned int size,
			     uint64_t *value)
{
	const uint8_t *bytes = locate(mem, bar_offset, size);
	uint64_t raw = 0;

	if (bytes)
		memcpy(&raw, bytes, size);
	*value = le64toh(raw);
	return bytes;
}

bool rnic_device_memory_store(struct nic_mem *mem, uint64_t bar_offset, unsigned int size,
			      uint64_t value)
{
	uint8_t *bytes = locate(mem, bar_offset, size);
	uint64_t raw = htole64(value);

	if (bytes)
		memcpy(bytes, &raw, size);
	return bytes;
}
