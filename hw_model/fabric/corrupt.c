// SPDX-License-Identifier: GPL-2.0-or-later
#include "fabric/corrupt.h"
#include "wire/layout.h"
#include "wire/parse.h"

bool corrupt_roce_frame(uint8_t *frame, size_t len, uint64_t random)
{
	struct roce_packet pkt;
	size_t bth, end, byte;

	if (!rnic_parse_marks(&pkt, frame, len) || !rnic_parse_route(&pkt) ||
	    rnic_parse_transport(&pkt) != ROCE_GOOD)
		return false;
	bth = pkt.network_at + bth_offset(pkt.route.format);
	end = (size_t)(pkt.payload - frame) + ((pkt.hdr.payload_length + 3) & ~3U) + ICRC_SIZE;

	/* The ICRC leaves out the byte in which switches report congestion. */
	byte = random / 8 % (end - bth - 1);
	if (byte >= BTH_CONGESTION_AT)
		byte++;
	frame[bth + byte] ^= 1U << (random % 8);
	return true;
}
