/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Ethernet rings. */
#ifndef HW_MODEL_ETH_H
#define HW_MODEL_ETH_H

#include <roce_nic/eth.h>

#include "nic/dma.h"
#include "nic/sched.h"
#include "wire/ip.h"

struct nic_eth_ring {
	struct nic_ring ring;
	struct nic_flow flow;	/* of a transmit ring */
	uint32_t id;
	uint16_t vector;
	bool transmits;
	bool armed;
	bool stopped;
	struct tcp_segment segment;	/* the next, of a frame that is being cut up */

	uint32_t moderation;
	uint32_t held_for;		/* frames, since the interrupt was due */
	struct nic_timer timer;
};

bool eth_set_producer(struct nic *nic, uint32_t id, uint32_t producer);
bool eth_arm(struct nic *nic, uint32_t id, uint32_t consumer);
bool eth_moderate(struct nic *nic, uint32_t id, uint32_t moderation);
uint32_t eth_moderation(struct nic *nic, uint32_t id);
/* Reads the descriptor @ahead places past the oldest. A failure stops the ring. */
bool eth_fetch(struct nic *nic, struct nic_eth_ring *eth, uint32_t ahead, void *desc);
/* Hands back the oldest descriptor, of which @tail holds the last @len bytes. */
void eth_hand_back(struct nic *nic, struct nic_eth_ring *eth, const void *tail, size_t len);
/* Follows each frame. */
void eth_notify(struct nic *nic, struct nic_eth_ring *eth);

/* Lists a transmit ring under the priority of its oldest frame. */
void eth_schedule(struct nic *nic, struct nic_eth_ring *eth);
enum flow_result eth_transmit(struct nic *nic, struct nic_flow *flow);
/* @len is at least a MAC header, and at most NIC_MAX_FRAME. */
void eth_receive(struct nic *nic, const uint8_t *frame, size_t len);

#endif /* HW_MODEL_ETH_H */
