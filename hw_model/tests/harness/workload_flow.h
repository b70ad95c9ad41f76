/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A QP's region has three areas: bytes that never change, slots for what it
 * reads, and slots for what its peer writes. Behind them lies a word for the
 * peer's atomics. So the order between QPs does not matter to the image, and
 * what a request must deliver is known when it is posted.
 */
#ifndef HARNESS_WORKLOAD_FLOW_H
#define HARNESS_WORKLOAD_FLOW_H

#include "workload.h"

#define LOG_DEPTH	3
#define DEPTH		(1U << LOG_DEPTH)
/* A request may still use the slot of the one before it. */
#define SLOTS		(DEPTH + 1)
#define MAX_PIECES	4

enum area { AREA_SOURCE, AREA_READ, AREA_INBOUND, AREAS };

struct sge_list {
	struct rnic_sge sges[MAX_PIECES];
	uint8_t count;
};

struct request {
	uint8_t opcode;
	bool signalled;
	size_t len;
	/* The bytes that it carries or fetches, in pieces that never change. */
	struct {
		const uint8_t *bytes;
		size_t len;
	} pieces[MAX_PIECES];
	uint64_t original;		/* which an atomic fetches */
	struct sge_list local;		/* where it puts what it fetches */
	size_t target;			/* of a WRITE, in the peer's region */
	uint32_t key;			/* that it binds or invalidates */
};

/* A receive queue or an SRQ, with a buffer for each entry. */
struct sink {
	struct drv_qp *qp;		/* any that takes from it */
	struct drv_mr *mr;
	bool shared;
	struct receive {
		bool posted;
		uint32_t tag;
		struct sge_list list;
	} receives[DEPTH];
};

/* A QP binds its window. Then it takes it back, or its peer reads through it and does. */
enum window_state { WINDOW_FREE, WINDOW_BOUND, WINDOW_LENT, WINDOW_CHANGING };

/* One direction of a pair. */
struct flow {
	struct drv_qp *qp, *peer;
	struct flow *back;
	struct sink *sink;		/* the peer's */
	struct request *requests;
	/* Counts of requests. */
	uint32_t wanted, landed, completed;
	uint32_t next_tag;

	uint32_t window_key, fast_key;
	enum window_state window;
	bool registered, draining;
};

struct run {
	const struct workload *workload;
	struct workload_extras *extras;
	uint64_t seed;
	uint8_t *scratch;		/* for one message */
};

static inline uint32_t draw(struct run *run, uint32_t limit)
{
	return seeded_below(&run->seed, limit);
}

static inline size_t slot_offset(const struct run *run, enum area area, uint32_t index)
{
	return (area * SLOTS + index % SLOTS) * run->workload->max_len;
}

static inline bool is_reliable(const struct drv_qp *qp)
{
	return qp->type != RNIC_QP_UC && qp->type != RNIC_QP_UD;
}

#endif /* HARNESS_WORKLOAD_FLOW_H */
