// SPDX-License-Identifier: GPL-2.0-or-later
#include "wire/pause.h"

#define OPCODE_AT		ETHER_HEADER_SIZE
#define   OPCODE_LINK		0x0001
#define   OPCODE_PRIORITIES	0x0101
#define LINK_TIME_AT		(OPCODE_AT + 2)
#define ENABLE_AT		(OPCODE_AT + 3)
#define TIME_AT(priority)	(OPCODE_AT + 4 + 2 * (size_t)(priority))

static const uint8_t pause_address[MAC_SIZE] = { 0x01, 0x80, 0xc2, 0x00, 0x00, 0x01 };

bool rnic_pause_parse(struct pause_frame *pause, const uint8_t *frame, size_t len)
{
	uint16_t opcode;

	if (len < TIME_AT(PAUSE_PRIORITIES) || memcmp(frame, pause_address, MAC_SIZE) != 0)
		return false;
	opcode = get_be16(frame + OPCODE_AT);
	pause->link_wide = opcode == OPCODE_LINK;
	pause->priorities = pause->link_wide ? UINT8_MAX : frame[ENABLE_AT];
	for (unsigned int i = 0; i < PAUSE_PRIORITIES; i++)
		pause->quanta[i] = get_be16(frame + (pause->link_wide ? LINK_TIME_AT : TIME_AT(i)));
	return pause->link_wide || opcode == OPCODE_PRIORITIES;
}

void rnic_pause_build(uint8_t *frame, const uint8_t smac[MAC_SIZE], const struct pause_frame *pause)
{
	memset(frame, 0, ETHER_MIN_FRAME);
	memcpy(frame, pause_address, MAC_SIZE);
	memcpy(frame + MAC_SIZE, smac, MAC_SIZE);
	put_be16(frame + ETHER_TYPE_AT, ETHER_TYPE_CONTROL);
	if (pause->link_wide) {
		put_be16(frame + OPCODE_AT, OPCODE_LINK);
		put_be16(frame + LINK_TIME_AT, pause->quanta[0]);
		return;
	}
	put_be16(frame + OPCODE_AT, OPCODE_PRIORITIES);
	frame[ENABLE_AT] = pause->priorities;
	for (unsigned int i = 0; i < PAUSE_PRIORITIES; i++)
		put_be16(frame + TIME_AT(i), pause->quanta[i]);
}
