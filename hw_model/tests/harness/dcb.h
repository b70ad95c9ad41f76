/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A NIC's DCB registers and line, and pause frames that share nothing with the model's. */
#ifndef HARNESS_DCB_H
#define HARNESS_DCB_H

#include "baremetal/dcb.h"

#include "peer.h"

#define LONGEST_PAUSE		0xffff
/* In place of a mask of priorities. */
#define WHOLE_LINK		0x100
#define PAUSE_FRAME_SIZE	60
/* The FCS, the preamble and the gap. */
#define WIRE_OVERHEAD		24

/* Returns the result of committing what was written. */
uint32_t dcb_commit(struct node *node);
/* Writes and commits one register. */
void dcb_set(struct node *node, uint32_t reg, uint32_t value);
void dcb_set_line(struct node *node, uint32_t mbps, uint32_t time_scale, bool paced);
void dcb_set_receive_rate(struct node *node, uint32_t mbps);

/* Those of @named that are in @stopped get @quanta, and the others 0. */
void pause_frame_fill(uint8_t *frame, const struct node *from, unsigned int named,
		      unsigned int stopped, uint16_t quanta);
/* Far pauses near. */
void peer_pause(unsigned int priorities, uint16_t quanta);

/* A UC QP on near that writes whole regions on @sl for as long as flood_for() runs. */
struct drv_qp *flood_qp(uint8_t sl, uint8_t log_mtu);
void flood_for(struct drv_qp *const *qps, size_t count, uint64_t ns);
/* What @priority has taken of near's wire. */
uint64_t wire_bits(unsigned int priority);

#define assert_priority_counter(node, priority, name, value) \
	assert_counter(node, PRIORITY(priority, RNIC_PRIO_##name), value)
#define assert_near(actual, expected, tolerance) \
	assert_in_range(actual, (expected) - (tolerance), (expected) + (tolerance))

#endif /* HARNESS_DCB_H */
