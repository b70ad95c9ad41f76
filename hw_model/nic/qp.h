/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Queue pairs. The requester sends a QP's requests and the completer takes the
 * answers; the responder executes the peer's requests and the replier answers.
 *
 * PSNs are held in 32 bits, so that they compare across the wire's 24-bit wrap.
 */
#ifndef HW_MODEL_QP_H
#define HW_MODEL_QP_H

#include "nic/cq.h"
#include "nic/device.h"
#include "nic/wqe.h"

#define PSN_HALF_RANGE		0x800000U

/* What the requester and the completer share. */
struct nic_requester {
	struct nic_flow flow;
	struct nic_timer timer;		/* the ACK timeout, or the RNR wait */
	struct list requests;		/* fetched and not completed, oldest first */
	struct nic_request *sending;	/* holds @next_psn; NULL if all are sent */
	uint32_t held;			/* the length of @requests */

	uint32_t unacked_psn;		/* the oldest */
	uint32_t next_psn;		/* goes back to resend */
	uint32_t fresh_psn;		/* the first never sent */
	uint32_t asked_psn;		/* past the newest packet that obliges a response */
	uint8_t reads_outstanding;

	/* All since the last progress. */
	uint8_t retries;
	uint8_t rnr_retries;
	bool resending;
	bool refused_for_rnr;
	bool waiting_for_rnr;
};

/* A READ that the responder has accepted, kept in case it is asked for again. */
struct nic_read {
	struct nic_sge range;
	uint32_t first_psn;
	uint32_t msn;
	/* The response being sent, in packets from the start of @range. */
	uint32_t start;
	uint32_t next;
	uint32_t end;			/* 0 in a slot never used */
	uint32_t end_offset;		/* in bytes */
	bool answered;			/* the last packet has left at least once */
};

/* How a request that the responder refuses is reported, on the wire and locally. */
struct nic_refusal {
	uint8_t syndrome;
	uint8_t status;			/* of the receive in use, or else: */
	uint8_t event;
	uint8_t counter;
};

#define NO_COUNTER		RNIC_COUNTERS

/* What the responder and the replier share. */
struct nic_responder {
	struct nic_flow flow;
	uint32_t expected_psn;
	uint32_t msn;
	bool established;
	bool awaiting_resend;		/* a NAK is out, so say nothing of later packets */

	/* The message in progress. */
	uint32_t message_kind;		/* ROCE_IS_SEND, ROCE_IS_WRITE or 0 */
	uint32_t offset;
	struct nic_sge target;		/* of a WRITE */
	bool has_receive;
	struct nic_receive receive;

	/* The replies owed, which leave in this order. */
	struct nic_read *reads;		/* NIC_MAX_RD_ATOMIC of them, from the first READ on */
	uint32_t reads_accepted;
	uint32_t reads_replied;		/* no earlier READ has packets to send */
	bool ack_owed;
	uint32_t ack_psn;		/* the newest SEND or WRITE packet executed */
	uint8_t nak_owed;		/* a syndrome, or 0 */
	uint32_t dropped_psn;		/* the packet that caused it */
	const struct nic_refusal *refusal;	/* fails the QP once its NAK has left */
};

struct nic_qp_attr {
	enum rnic_qp_state state;
	uint8_t log_mtu;
	uint8_t timeout;
	uint8_t retry_count;
	uint8_t rnr_retry;
	uint8_t min_rnr_timer;
	uint8_t max_rd_atomic;
	uint8_t max_dest_rd_atomic;
	uint32_t access;
	uint32_t qkey;
	uint32_t dest_qpn;
	struct rnic_av av;
};

struct nic_qp {
	uint32_t qpn;
	enum rnic_qp_type type;
	uint32_t doorbell_page;
	struct nic_domain domain;
	struct nic_cq *send_cq;
	struct nic_cq *recv_cq;
	/* The consumer of each is the next entry to fetch. */
	struct nic_ring sq;
	struct nic_ring rq;

	struct nic_qp_attr attr;
	struct nic_requester req;
	struct nic_responder resp;
	struct nic_event_source event;
	struct list flush_node;
	bool lost_completion;
};

static inline bool psn_before(uint32_t a, uint32_t b)
{
	return (int32_t)(a - b) < 0;
}

/* The PSN nearest to @near that has the 24 bits of @wire_psn. */
static inline uint32_t psn_extend(uint32_t wire_psn, uint32_t near)
{
	return near + ((wire_psn - near + PSN_HALF_RANGE) & RNIC_PSN_MASK) - PSN_HALF_RANGE;
}

static inline uint32_t qp_mtu(const struct nic_qp *qp)
{
	return BIT(qp->attr.log_mtu);
}

/* An empty message takes a packet too. */
static inline uint32_t qp_packets(const struct nic_qp *qp, uint32_t length)
{
	return length ? ((length - 1) >> qp->attr.log_mtu) + 1 : 1;
}

static inline struct nic_request *oldest_request(struct nic_qp *qp)
{
	return list_first(&qp->req.requests, struct nic_request, node);
}

/* qp.c */
void qp_free(void *object);
/* Returns the QP to how it was created. */
void qp_reset(struct nic *nic, struct nic_qp *qp);
/* Schedules whatever the QP's state lets its queues do. */
void qp_wake(struct nic *nic, struct nic_qp *qp);
void qp_enter_error(struct nic *nic, struct nic_qp *qp);
void qp_receive(struct nic *nic, const struct roce_packet *pkt);

/* completion.c */
/* Completes the oldest request. An error takes the QP out of RTS. */
void complete_request(struct nic *nic, struct nic_qp *qp, enum rnic_cqe_status status);
/* Completes the receive in use. False if the QP has failed for want of room in the CQ. */
bool complete_receive(struct nic *nic, struct nic_qp *qp, struct rnic_cqe *cqe, bool solicited);
void fail_receive(struct nic *nic, struct nic_qp *qp, enum rnic_cqe_status status);
/* Both flush one entry, and return false if none was left. */
bool qp_flush_send(struct nic *nic, struct nic_qp *qp);
bool qp_flush_step(struct nic *nic);

/* requester.c */
enum flow_result requester_send(struct nic *nic, struct nic_flow *flow);
/* Makes sending go on from @psn, which a held request has, or which follows them all. */
void requester_seek(struct nic_qp *qp, uint32_t psn);

/* completer.c */
void completer_receive(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt);
void completer_start_timer(struct nic *nic, struct nic_qp *qp);
void completer_expire(struct nic *nic, struct nic_timer *timer);

/* responder.c */
void responder_receive(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt);
const struct nic_refusal *responder_refusal_for(enum mr_fault fault);

/* replier.c */
enum flow_result replier_send(struct nic *nic, struct nic_flow *flow);
/* Drops every reply but an ACK that is ready to leave. */
void replier_stop(struct nic_qp *qp);

/* datagram.c */
enum flow_result datagram_send(struct nic *nic, struct nic_flow *flow);
void datagram_receive(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt);

static inline struct nic_read *responder_read(const struct nic_responder *resp, uint32_t number)
{
	return &resp->reads[number % NIC_MAX_RD_ATOMIC];
}

#endif /* HW_MODEL_QP_H */
