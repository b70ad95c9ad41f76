/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * roce-traffic sends messages between two nodes and checks every byte.
 *
 * Both nodes derive the same plans from their options, one for each direction,
 * so the side channel carries only addresses and barriers.
 */
#ifndef TRAFFIC_H
#define TRAFFIC_H

#include <stdbool.h>

#include "channel.h"
#include "port.h"

#define MAX_PIECES	16
#define MAX_INLINE	200
#define TCP_PORT	"18600"
#define MAX_SIZES	32

enum operation {
	OP_SEND,
	OP_SEND_IMM,
	OP_WRITE,
	OP_WRITE_IMM,
	OP_READ,
	OP_FENCE,	/* a READ, then a fenced WRITE of what it read */
	OPERATIONS
};

struct options {
	const char *server;	/* NULL on the server itself */
	bool datagrams;
	bool one_way;		/* only the client makes requests */
	unsigned int operations;	/* a bit for each */
	size_t sizes[MAX_SIZES];
	size_t size_count;
	size_t qps;
	size_t sges;
	size_t rounds;
	bool until_signal;
	uint32_t mtu;		/* 0 for the port's */
	uint8_t ack_timeout;	/* 0 for the default */
};

/* Where a message lies in an arena: pieces, with guard bytes after each. */
struct layout {
	size_t count;
	struct piece {
		size_t offset;
		size_t length;
	} pieces[MAX_PIECES];
};

struct message {
	enum ibv_wr_opcode opcode;
	unsigned int flags;
	uint32_t immediate;
	size_t length;
	const uint8_t *data;
	struct layout requester;
	struct layout responder;
};

/* One round in one direction. QP n has the n-th run of @per_qp messages. */
struct plan {
	struct message *messages;
	size_t per_qp;
	size_t count;
};

static inline bool takes_receive(const struct message *message)
{
	return message->opcode != IBV_WR_RDMA_WRITE && message->opcode != IBV_WR_RDMA_READ;
}

static inline bool is_send(const struct message *message)
{
	return message->opcode == IBV_WR_SEND || message->opcode == IBV_WR_SEND_WITH_IMM;
}

/* options.c */
void options_parse(struct options *options, int argc, char **argv);

/* plan.c */
size_t plan_messages_per_qp(const struct options *options);
size_t plan_arena_bytes(const struct options *options);
void plan_make(struct plan *plan, const struct options *options, uint64_t seed);

/* layout.c */
#define GAP_BYTES	13	/* odd, so that pieces take every alignment */

void layout_make(struct layout *layout, size_t length, size_t count, size_t *cursor,
		 uint64_t *random);
void layout_fill(const struct layout *layout, uint8_t *arena, const uint8_t *data);
void layout_erase(const struct layout *layout, uint8_t *arena);
void layout_check(const struct layout *layout, const uint8_t *arena, const uint8_t *data,
		  bool complete);
int layout_to_sges(const struct layout *layout, const struct ibv_mr *arena, struct ibv_sge *sges);

/* session.c */
struct session {
	const struct options *options;
	struct port port;
	int channel;
	struct ibv_cq *cq;
	struct ibv_qp **qps;
	struct ibv_ah *ah;
	enum ibv_mtu mtu;
	struct ibv_mr *requester_arena;
	struct ibv_mr *responder_arena;
	struct ibv_mr *headers;		/* GRH_BYTES for each datagram */
	struct greeting {
		union ibv_gid gid;
		uint64_t addr;
		uint64_t rkey;
	} peer;
	uint32_t *peer_qpns;
};

void session_open(struct session *session, const struct options *options);
void session_close(struct session *session);
bool session_barrier(const struct session *session, bool fine);

/* round.c */
enum ibv_wc_status round_run(const struct session *session, const struct plan *mine,
			     const struct plan *theirs, bool *both_fine);

#endif /* TRAFFIC_H */
