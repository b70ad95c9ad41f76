/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parsing and checking a received frame, in three stages that each read their own fields. */
#ifndef HW_MODEL_WIRE_PARSE_H
#define HW_MODEL_WIRE_PARSE_H

#include "wire/packet.h"

enum roce_verdict {
	ROCE_GOOD,
	ROCE_BAD_IP_CHECKSUM,
	ROCE_BAD_LENGTH,
	ROCE_BAD_ICRC,
	ROCE_BAD_VERSION,
};

/* Makes @pkt stand for a frame, and copies its headers. */
void rnic_packet_init(struct roce_packet *pkt, const uint8_t *frame, size_t len);
/* Copies the whole frame, with the headers as they were parsed. */
void rnic_packet_copy_frame(const struct roce_packet *pkt, uint8_t *to);

/* Does rnic_packet_init() for any frame, and fills @pkt->marks. False without a MAC header. */
bool rnic_parse_marks(struct roce_packet *pkt, const uint8_t *frame, size_t len);
/* Goes on from there. Returns whether the frame claims to be RoCE, and if so fills @pkt->route. */
bool rnic_parse_route(struct roce_packet *pkt);
/* Checks a packet that rnic_parse_route() took, and fills in the rest. */
enum roce_verdict rnic_parse_transport(struct roce_packet *pkt);
const char *rnic_verdict_text(enum roce_verdict verdict);
/* The bytes with which a UD receive starts. */
void rnic_packet_grh(const struct roce_packet *pkt, uint8_t grh[ROCE_GRH_SIZE]);

bool rnic_gid_is_ipv4(const uint8_t gid[ROCE_GID_SIZE]);
bool rnic_gid_is_multicast(const uint8_t gid[ROCE_GID_SIZE]);

#endif /* HW_MODEL_WIRE_PARSE_H */
