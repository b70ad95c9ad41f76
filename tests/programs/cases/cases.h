/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * roce-cases NAME runs one case on a node's own port, with QPs that talk to each
 * other. The process ends with the case, which therefore frees nothing.
 */
#ifndef CASES_H
#define CASES_H

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "check.h"
#include "pattern.h"
#include "port.h"
#include "process.h"

#define BUFFER_BYTES	(16 * 1024UL)
#define QUEUE_DEPTH	16
#define MESSAGE_BYTES	100

#define CASE(name)							\
	static void name(void);						\
	static __attribute__((constructor)) void add_##name(void)	\
	{								\
		offer_case(#name, name);				\
	}								\
	static void name(void)

#define REFUSED(call, expected)			\
	do {					\
		errno = 0;			\
		CHECK(!(call));			\
		CHECK_EQ(errno, expected);	\
	} while (0)

void offer_case(const char *name, void (*run)(void));

extern struct port port;

/* A QP with one CQ for both queues, and a buffer that anyone may use. */
struct end {
	struct ibv_qp *qp;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	uint8_t *buffer;
	struct ibv_qp_cap cap;
};

/* The buffer of @a holds random bytes, and that of @b holds GUARD. */
struct pair {
	struct end a;
	struct end b;
	struct ibv_ah *ah;	/* for datagrams */
};

/* A signalled request, with room for its one SGE. */
struct request {
	struct ibv_send_wr wr;
	struct ibv_sge sge;
};

struct ibv_cq *new_cq(int entries, struct ibv_comp_channel *channel);
struct ibv_qp_init_attr usual_init_attr(enum ibv_qp_type type, struct ibv_cq *cq);
/* With a NULL @cq, the end gets one of its own. */
struct end new_end(enum ibv_qp_type type, struct ibv_cq *cq);
struct ibv_qp_attr path_to(const struct end *peer);

/* Both QPs stay in RESET. */
struct pair new_pair(enum ibv_qp_type type);
void connect_pair(const struct pair *pair);
struct pair connected_pair(enum ibv_qp_type type);

/* From the start of the buffer of @a to that of @b, or back for a READ. */
struct request new_request(const struct pair *pair, enum ibv_wr_opcode opcode, uint32_t length);
int try_post(const struct end *end, struct request *request);
void post(const struct pair *pair, enum ibv_wr_opcode opcode, uint64_t wr_id);
int try_receive(const struct end *end, struct ibv_sge sge, uint64_t wr_id);
struct ibv_sge whole_buffer(const struct end *end);
void post_receive(const struct end *end, uint64_t wr_id);

#define EXPECT(end, wr_id, status) expect_at(__FILE__, __LINE__, end, wr_id, status)
struct ibv_wc expect_at(const char *file, int line, const struct end *end, uint64_t wr_id,
			enum ibv_wc_status status);
bool cq_is_empty(struct ibv_cq *cq);
void expect_event(enum ibv_event_type type, const void *object);
/* Sends a message from @a to @b, checks it, and leaves the buffer of @b as new. */
void expect_working(const struct pair *pair);

uint64_t read_counter(const char *name);
void await_counter(const char *name, uint64_t at_least);

/* completions.c */
void expect_no_event(struct ibv_comp_channel *channel);

/* process.c */
extern atomic_int trapped_calls;
void trap_system_calls(void);

#endif /* CASES_H */
