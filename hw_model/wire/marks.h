/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a frame's headers say about the service that it is to get. */
#ifndef HW_MODEL_MARKS_H
#define HW_MODEL_MARKS_H

#include "wire/ether.h"

struct roce_route;

/* The parts of IPv4's TOS and IPv6's traffic class */
#define DSCP_SHIFT		2
#define ECN_MASK		0x03
#define   ECN_NOT_CAPABLE	0x00
#define   ECN_CAPABLE		0x02
#define   ECN_CONGESTED		0x03

struct frame_marks {
	bool tagged;
	bool ip;
	bool ipv4;
	bool roce_v1;
	bool roce_v2;
	uint8_t traffic_class;	/* if @ip */
	uint16_t vlan_tci;	/* 0 unless @tagged */
};

/* @len is at least a MAC header. */
struct frame_marks rnic_marks_of_frame(const uint8_t *frame, size_t len);
struct frame_marks rnic_marks_of_route(const struct roce_route *route);
/* For a frame with an IP header. */
void rnic_mark_congested(uint8_t *frame, size_t len);

#endif /* HW_MODEL_MARKS_H */
