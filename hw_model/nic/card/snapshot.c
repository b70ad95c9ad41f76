// SPDX-License-Identifier: GPL-2.0-or-later
#include <libdeflate.h>
#include <stdlib.h>

#include "nic/card/snapshot.h"
#include "nic/function/snapshot.h"
#include "nic/port/snapshot.h"

#define MAGIC_SIZE	(sizeof(SNAPSHOT_MAGIC) - 1)
#define CRC_SIZE	sizeof(uint32_t)

static void snapshot_card(struct nic_snapshot *s, struct rnic_function *function)
{
	rnic_port_snapshot(s, function->port);
	rnic_function_snapshot(s, function);
}

enum rnic_snapshot_result rnic_snapshot_write(struct rnic_function *function, void **bytes,
					      size_t *size)
{
	struct nic_snapshot s = {};
	char magic[] = SNAPSHOT_MAGIC;

	rnic_snapshot_bytes(&s, magic, MAGIC_SIZE);
	snapshot_u32(&s, SNAPSHOT_VERSION);
	snapshot_card(&s, function);
	snapshot_u32(&s, libdeflate_crc32(0, s.out, s.at));
	if (s.result) {
		free(s.out);
		return s.result;
	}
	*bytes = s.out;
	*size = s.at;
	return RNIC_SNAPSHOT_OK;
}

enum rnic_snapshot_result rnic_snapshot_read(struct rnic_function *function, const void *bytes,
					     size_t size)
{
	struct nic_snapshot s = { .loading = true, .in = bytes, .size = size, .at = MAGIC_SIZE };
	uint32_t version, crc;

	if (size < MAGIC_SIZE || memcmp(bytes, SNAPSHOT_MAGIC, MAGIC_SIZE) != 0)
		return RNIC_SNAPSHOT_FOREIGN;
	version = snapshot_u32(&s, 0);
	if (s.result || size - s.at < CRC_SIZE)
		return RNIC_SNAPSHOT_DAMAGED;
	s.size -= CRC_SIZE;
	memcpy(&crc, s.in + s.size, CRC_SIZE);
	if (le32toh(crc) != libdeflate_crc32(0, bytes, s.size))
		return RNIC_SNAPSHOT_DAMAGED;
	if (version != SNAPSHOT_VERSION)
		return RNIC_SNAPSHOT_VERSION;

	snapshot_card(&s, function);
	rnic_snapshot_require(&s, s.at == s.size);
	return s.result;
}
