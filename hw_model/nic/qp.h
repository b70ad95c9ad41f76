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
#include "nic/srq.h"
#include "nic/wqe.h"

#define PSN_HALF_RANGE		0x800000U
#define SLOW_PEER_WINDOW	128	/* Soft-RoCE's own */

/* Until a loss, only the PSNs bound what is unacknowledged, as on hardware. */
static inline uint32_t max_window(const struct nic *nic)
{
	return nic->slow_peer ? SLOW_PEER_WINDOW : PSN_HALF_RANGE;
}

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
	uint32_t window;		/* shrinks at a loss, and grows by what is acknowledged */
	uint8_t replies_awaited;
	bool notify_drained;

	/* All since the last progress. */
	uint8_t retries;
	uint8_t rnr_retries;
	bool resending;
	bool refused_for_rnr;
	bool waiting_for_rnr;
};

/* The answer to a READ, atomic or FLUSH, kept in case it is asked for again. */
struct nic_reply {
	uint32_t kind;			/* 0 in a slot never used */
	uint32_t srqn;			/* this and the next: of the SRQ that XRC named */
	uint64_t srq_serial;
	struct nic_sge range;		/* of a READ */
	uint64_t original;		/* of an atomic */
	uint32_t first_psn;
	uint32_t msn;
	/* What is being sent, in packets from the start of @range. */
	uint32_t start;
	uint32_t next;
	uint32_t end;
	uint32_t end_offset;		/* in bytes */
	bool unanswered;		/* the last packet has never left */
};

/* How a request that the responder refuses is reported, on the wire and locally. */
struct nic_refusal {
	uint8_t syndrome;
	uint8_t status;			/* of the receive in use, or else: */
	uint8_t event;
	uint16_t counter;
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
	struct nic_receive receive;

	/* The replies owed, which leave in this order. */
	struct nic_reply *replies;	/* a ring, once one is needed */
	uint32_t reply_slots;		/* a power of two */
	uint32_t replies_owed;		/* counts all ever added */
	uint32_t replies_sent;		/* no earlier one has packets to send */
	bool ack_owed;
	uint32_t ack_psn;		/* the newest SEND or WRITE packet executed */
	uint8_t nak_owed;		/* a syndrome, or 0 */
	uint32_t dropped_psn;		/* the packet that caused it */
	const struct nic_refusal *refusal;	/* fails the QP once its answer has left */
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
	struct nic_srq *srq;
	uint32_t xrcd;
	/* The consumer of each is the next entry to fetch. One that is absent has no entries. */
	struct nic_ring sq;
	struct nic_ring rq;

	struct nic_qp_attr attr;
	struct nic_requester req;
	struct nic_responder resp;
	struct nic_congestion *congestion;
	/* Holds requests and replies to the lower of DCQCN's rate and the static one. */
	struct nic_throttle throttle;
	bool replier_first;			/* when it opens */
	struct nic_counter_set *counters;
	struct nic_event_source event;
	struct list flush_node;
	bool heard_peer;
	bool lost_completion;
	bool last_wqe_raised;
};

/* Counts in the QP's set in place of the port's counters. @qp may be NULL. */
static inline void qp_count_by(struct nic *nic, const struct nic_qp *qp, enum rnic_counter counter,
			       uint64_t amount)
{
	(qp && qp->counters ? qp->counters->values : nic->counters)[counter] += amount;
}

static inline void qp_count(struct nic *nic, const struct nic_qp *qp, enum rnic_counter counter)
{
	qp_count_by(nic, qp, counter, 1);
}

#define qp_drop(nic, qp, counter, ...) \
	(qp_count(nic, qp, counter), nic_trace(nic, NIC_TRACE_DROP, __VA_ARGS__))
/* The one line that explains a failed request or QP. */
#define qp_explain(nic, qp, format, ...) \
	nic_trace(nic, NIC_TRACE_QP_ERROR, "QP %u: " format, (qp)->qpn, __VA_ARGS__)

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

static inline uint8_t qp_service(const struct nic_qp *qp)
{
	switch (qp->type) {
	case RNIC_QP_RC:
		return ROCE_SERVICE_RC;
	case RNIC_QP_UC:
		return ROCE_SERVICE_UC;
	case RNIC_QP_UD:
		return ROCE_SERVICE_UD;
	default:
		return ROCE_SERVICE_XRC;
	}
}

/* Whether requests that have started go on. */
static inline bool qp_active(const struct nic_qp *qp)
{
	return qp->attr.state == RNIC_QPS_RTS || qp->attr.state == RNIC_QPS_SQD;
}

static inline bool qp_draining(const struct nic_qp *qp)
{
	const struct nic_requester *req = &qp->req;
	bool in_mid_message = req->sending && req->sending->first_psn != req->fresh_psn;

	return qp->attr.state == RNIC_QPS_SQD && qp->type != RNIC_QP_UD &&
	       (req->unacked_psn != req->fresh_psn || in_mid_message);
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
/* Puts a connected QP's flows on the priority that its address now has. */
void qp_choose_priority(struct nic *nic, struct nic_qp *qp);
/* Has that done for every QP, after a change to the rules or to the local addresses. */
void qp_choose_priorities(struct nic *nic);
/* Does it for some more. Nothing may be sent until @nic->unprioritized is 0. */
void qp_priority_step(struct nic *nic);
void qp_enter_error(struct nic *nic, struct nic_qp *qp);
/* Enters ERR for a cause that no completion reports. */
void qp_fail(struct nic *nic, struct nic_qp *qp);
/* Raises the event that was asked for, once SQD has nothing left to finish. */
void qp_check_drained(struct nic *nic, struct nic_qp *qp);
void qp_receive(struct nic *nic, uint32_t qpn, const struct roce_packet *pkt);

/* counters.c: @set may be NULL. */
void qp_bind_counters(struct nic_qp *qp, struct nic_counter_set *set);

/* completion.c */
/* Completes the oldest request. An error takes the QP out of RTS. */
void complete_request(struct nic *nic, struct nic_qp *qp, enum rnic_cqe_status status);
/* Completes the receive in use. False if the QP has failed for want of room in the CQ. */
bool complete_receive(struct nic *nic, struct nic_qp *qp, struct rnic_cqe *cqe, bool solicited);
void fail_receive(struct nic *nic, struct nic_qp *qp, enum rnic_cqe_status status);
/* Completes the local requests that were waiting only for their turn. */
void complete_local_requests(struct nic *nic, struct nic_qp *qp);
void report_refusal(struct nic *nic, struct nic_qp *qp, const struct nic_refusal *refusal);
/* Both flush one entry, and return false if none was left. */
bool qp_flush_send(struct nic *nic, struct nic_qp *qp);
bool qp_flush_step(struct nic *nic);

/* requester.c */
enum flow_result requester_send(struct nic *nic, struct nic_flow *flow);
/* Makes sending go on from @psn, which a held request has, or which follows them all. */
void requester_seek(struct nic_qp *qp, uint32_t psn);

/* completer.c */
void completer_receive(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt);
/*
 * Takes every packet before @psn as executed. Returns false if there is no more
 * to do with the response: the QP has failed, or a reply went missing.
 */
bool completer_acknowledge(struct nic *nic, struct nic_qp *qp, uint32_t psn);
void completer_start_timer(struct nic *nic, struct nic_qp *qp);
void completer_expire(struct nic *nic, struct nic_timer *timer);

/* responder.c */
void responder_receive(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt);

/* replier.c */
enum flow_result replier_send(struct nic *nic, struct nic_flow *flow);
/* Makes the ring of replies large enough for one of @kind. False without memory. */
bool replier_prepare(struct nic_qp *qp, uint32_t kind);
void replier_add(struct nic *nic, struct nic_qp *qp, const struct nic_reply *reply);
/* Answers a duplicate request again. False if its reply is no longer kept. */
bool replier_repeat(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt,
		    uint32_t psn);
/* Drops every reply but an ACK that is ready to leave. */
void replier_stop(struct nic_qp *qp);

/* datagram.c */
enum flow_result datagram_send(struct nic *nic, struct nic_flow *flow);
void datagram_receive(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt);

static inline struct nic_reply *responder_reply(const struct nic_responder *resp, uint32_t number)
{
	return &resp->replies[number & (resp->reply_slots - 1)];
}

#endif /* HW_MODEL_QP_H */
