/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * roce-peers NAME runs one case on two nodes at once. Each plays both parts, so
 * one run covers both directions. The node named in ROCE_SERVER starts first, without
 * that variable. With ROCE_ALONE set, a node is its own peer.
 */
#ifndef PEERS_H
#define PEERS_H

#include "extended.h"

/* Neither node leaves while the other may need an answer. */
#define PEER_CASE(name)				\
	static void body_##name(void);		\
	CASE(name)				\
	{					\
		find_peer();			\
		body_##name();			\
		meet();				\
	}					\
	static void body_##name(void)

/* Our @a makes requests of the peer's @b, and our @b serves the peer's @a. */
struct link {
	struct end a;
	struct end b;
	struct card {
		union ibv_gid gid;
		uint64_t addr;		/* of the buffer of @b */
		uint32_t rkey;
		uint32_t a_qpn;
		uint32_t b_qpn;
	} peer;
	uint8_t *incoming;		/* what the buffer of the peer's @a holds */
};

bool on_soft_roce(void);
void find_peer(void);
void swap_with_peer(const void *mine, void *theirs, size_t length);
uint64_t swap_number(uint64_t mine);
/* Waits until the peer has come as far. */
void meet(void);

struct ibv_qp_attr path_to_peer(const union ibv_gid *gid, uint32_t qpn);
struct link link_ends(struct end a, struct end b);
struct link new_link(enum ibv_qp_type type);

/* Between the starts of the two buffers. */
struct request link_request(const struct link *link, enum ibv_wr_opcode opcode, uint32_t length);
struct request atomic_request(const struct link *link, enum ibv_wr_opcode opcode,
			      uint64_t compare_add, uint64_t swap);
/* Posts a request, which must succeed. */
struct ibv_wc run_request(const struct link *link, struct request request);
/* The buffer of @b holds the peer's first @length bytes at @offset, and no more. Clears it. */
void expect_arrived(const struct link *link, size_t offset, size_t length);
/* Checks one message each way, and its completions. */
void exchange(const struct link *link, enum ibv_wr_opcode opcode, uint32_t length);
/* The request that each node has posted fails, and changes nothing. */
void expect_refusal(const struct link *link, enum ibv_wc_status status);

static inline uint64_t word_at(const uint8_t *buffer, size_t index)
{
	return ((const volatile uint64_t *)buffer)[index];
}

#endif /* PEERS_H */
