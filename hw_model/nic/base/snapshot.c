// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "nic/base/snapshot.h"

static bool fail(struct nic_snapshot *s, enum rnic_snapshot_result result)
{
	if (!s->result)
		s->result = result;
	return false;
}

bool rnic_snapshot_require(struct nic_snapshot *s, bool condition)
{
	return condition ? !s->result : fail(s, RNIC_SNAPSHOT_IMPOSSIBLE);
}

bool rnic_snapshot_allocated(struct nic_snapshot *s, const void *memory)
{
	return memory ? !s->result : fail(s, RNIC_SNAPSHOT_NO_MEMORY);
}

bool rnic_snapshot_command(struct nic_snapshot *s, enum rnic_cmd_status status)
{
	if (status == RNIC_CMD_NO_MEMORY)
		return fail(s, RNIC_SNAPSHOT_NO_MEMORY);
	return rnic_snapshot_require(s, status == RNIC_CMD_OK);
}

static bool make_room(struct nic_snapshot *s, size_t len)
{
	size_t size = 2 * (s->at + len);
	uint8_t *out;

	if (len <= s->size - s->at)
		return true;
	out = realloc(s->out, size);
	if (out) {
		s->out = out;
		s->size = size;
	}
	return rnic_snapshot_allocated(s, out);
}

void rnic_snapshot_bytes(struct nic_snapshot *s, void *data, size_t len)
{
	if (!s->loading) {
		if (s->result || !make_room(s, len))
			return;
		memcpy(s->out + s->at, data, len);
	} else if (rnic_snapshot_require(s, len <= s->size - s->at)) {
		memcpy(data, s->in + s->at, len);
	} else {
		memset(data, 0, len);
		return;
	}
	s->at += len;
}

uint64_t rnic_snapshot_number(struct nic_snapshot *s, uint64_t value, size_t size, uint64_t max)
{
	uint64_t raw = s->loading ? 0 : htole64(value);

	rnic_snapshot_bytes(s, &raw, size);
	if (rnic_snapshot_require(s, le64toh(raw) <= max) || !s->loading)
		return le64toh(raw);
	return 0;
}

void rnic_snapshot_timer(struct nic_snapshot *s, struct nic_base *base, struct nic_timer *timer)
{
	snapshot_field(s, timer->deadline);
	if (s->loading && rnic_timer_running(timer))
		rnic_timer_set(base, timer, timer->deadline);
}

bool rnic_snapshot_next(struct nic_snapshot *s, const struct table *table, uint32_t *id)
{
	const uint32_t least = *id + 1;

	for (*id = least; !s->loading && *id < table->size && !table->slots[*id];)
		++*id;
	*id = snapshot_u32(s, *id < table->size ? *id : SNAPSHOT_NO_ID);
	return rnic_snapshot_require(s, *id >= least) && *id != SNAPSHOT_NO_ID;
}

bool rnic_snapshot_next_node(struct nic_snapshot *s, const struct list *list, struct list **node)
{
	if (!s->loading)
		*node = (*node)->next;
	return snapshot_flag(s, *node != list) && !s->result;
}
