/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Near's Ethernet rings, and the one frame that goes through them. */
#ifndef HARNESS_ETHER_H
#define HARNESS_ETHER_H

#include "peer.h"

#define TX_VECTOR	4
#define RX_VECTOR	5
#define LOG_RING	6
#define HEADER		14
#define TAG		4
#define TCI		0xa123
#define LOCAL_TYPE	0x88b5

extern uint8_t frame[FRAME_ROOM];

struct bm_ring *eth_ring(uint32_t id, uint8_t direction);
void produce(struct bm_ring *ring);
void arm(struct bm_ring *ring, uint32_t consumer);
void set_port(uint32_t control);
/* Makes @frame a broadcast, with as many tags as asked. */
void make_frame(unsigned int tags);
/* Fills descriptors for @len bytes of @frame, and returns the first. */
struct rnic_tx_desc *queue_frame(struct bm_ring *ring, size_t len, size_t frags);
void assert_tx_status(struct bm_ring *ring, uint8_t status);
void assert_on_wire(const uint8_t *bytes, size_t len);
void assert_transmits(struct bm_ring *ring, size_t len, size_t frags);
void assert_tx_refused(struct bm_ring *ring);
void post_buffers(struct bm_ring *ring, size_t count, size_t size);
struct bm_ring *rx_ring(size_t buffers, size_t size);
void arrive(size_t len);
/* The next descriptors hold @len bytes of @frame. Returns the last. */
const struct rnic_rx_desc *assert_delivered(struct bm_ring *ring, size_t len);
void assert_not_delivered(struct bm_ring *ring);

#endif /* HARNESS_ETHER_H */
