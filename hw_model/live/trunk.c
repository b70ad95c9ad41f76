// SPDX-License-Identifier: GPL-2.0-or-later
/* Frames from one switch to another. */
#include "live/fabric.h"

bool trunk_has_room(struct trunk *trunk)
{
	trunk->refused = !delay_has_room(&trunk->frames);
	return !trunk->refused;
}

void trunk_send(struct trunk *trunk, uint64_t now, const uint8_t *frame, size_t len)
{
	uint64_t sending_ns = trunk->line.paced ? rnic_line_frame_ns(&trunk->line, len) : 0;

	delay_push(&trunk->frames, now + sending_ns + trunk->delay_ns, frame, len);
}

void trunk_deliver(struct trunk *trunk, uint64_t now)
{
	live_deliver(&trunk->frames, now, trunk->to, trunk->to_port);
	if (trunk->refused && trunk_has_room(trunk))
		switch_wake_port(trunk->from, trunk->from_port);
}
