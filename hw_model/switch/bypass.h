/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For a host that can carry frames from port to port by itself, where the switch would only do so. */
#ifndef HW_MODEL_SWITCH_BYPASS_H
#define HW_MODEL_SWITCH_BYPASS_H

#include "switch/switch.h"

/* What becomes of a frame, and of all with the same addresses, VLAN and marks. */
struct switch_passage {
	uint16_t from, to;
	uint16_t longest;	/* longer ones are dropped */
	uint8_t priority;
};

/*
 * False unless such frames would leave by one port of a host, at once and unchanged. The frame is
 * not a control frame, and asks for no telemetry. Its @len may stop short, after the UDP header.
 */
bool switch_find_passage(struct eth_switch *sw, unsigned int from, const uint8_t *frame, size_t len,
			 struct switch_passage *passage);
bool switch_has_queued(const struct eth_switch *sw, unsigned int port);
/* Counts frames like that one as if they had come through. */
void switch_count_passage(struct eth_switch *sw, const struct switch_passage *passage,
			  uint64_t frames, uint64_t bytes);
/* Keeps its source's address from ageing. */
void switch_renew_source(struct eth_switch *sw, unsigned int from, const uint8_t *frame, size_t len);

#endif /* HW_MODEL_SWITCH_BYPASS_H */
