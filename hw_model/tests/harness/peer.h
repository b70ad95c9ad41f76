/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Lets a test play far's part, packet by packet, against a QP on near. PSNs
 * count from the first of their direction, and may be negative. Opcodes are
 * given as RC's, and take on the QP's service.
 */
#ifndef HARNESS_PEER_H
#define HARNESS_PEER_H

#include "checks.h"

#define PEER_QPN	0xabcdefU
#define PEER_ADDR	0x1122334455660000ULL
#define PEER_RKEY	0x778899aaU
#define PEER_SRQN	0xc0ffeeU
#define PEER_ORIGINAL	0xf1e2d3c4b5a69788ULL
#define PEER_DATA_SIZE	0x10000

/* What the peer's memory holds. */
const uint8_t *peer_data(size_t offset);

/* A QP on near, raised to @state. From now on nothing reaches far. */
struct drv_qp *peer_qp_in(uint8_t type, uint8_t state);
/* An RC QP in RTS. */
struct drv_qp *peer_qp(void);

/*
 * A good packet with @len bytes from @offset of the peer's memory, or a READ or
 * FLUSH of as many. Its RETH names the same range of the QP's region.
 */
struct roce peer_packet(const struct drv_qp *qp, uint8_t opcode, int psn, size_t offset,
			size_t len);
/* Hands the NIC a packet without letting it run. */
void peer_deliver(const struct roce *packet);
/* These let the rig settle before and after. */
void peer_send_packet(const struct roce *packet);
void peer_send(const struct drv_qp *qp, uint8_t opcode, int psn, size_t offset, size_t len);
/* A WRITE of one packet, from the start of the peer's memory. */
void peer_write(const struct drv_qp *qp, int psn, uint32_t key, uint64_t addr, size_t len);
void peer_ack(const struct drv_qp *qp, uint8_t syndrome, int psn);

/* The next frame that @node sent, after the rig has settled. */
const struct sent_frame *assert_frame(struct node *node);
void assert_silence(struct node *node);
const struct roce *assert_packet(const struct drv_qp *qp, uint8_t opcode, int psn);
/* Its payload is @len bytes from @offset of the QP's region. */
const struct roce *assert_data(const struct drv_qp *qp, uint8_t opcode, int psn, size_t offset,
			       size_t len);
void assert_read_request(const struct drv_qp *qp, int psn, size_t offset, size_t len);
/* An ACK or NAK, with nothing after it. */
const struct roce *assert_answer(const struct drv_qp *qp, uint8_t syndrome, int psn);
/* A NAK, after which the QP is in ERR and has raised @event. */
void assert_nak_and_event(struct drv_qp *qp, uint8_t syndrome, int psn, uint8_t event);
void assert_access_nak(struct drv_qp *qp, int psn);

#endif /* HARNESS_PEER_H */
