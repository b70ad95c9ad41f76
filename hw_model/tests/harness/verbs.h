/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Regions, queue pairs and work requests, filled in with a node's defaults. */
#ifndef HARNESS_VERBS_H
#define HARNESS_VERBS_H

#include "driver.h"

#define DRV_IMM		0x0a0b0c0dU
#define DRV_SWAP_ADD	0x8102030405060708ULL
#define DRV_COMPARE	0x1112131415161718ULL
#define DRV_REMOTE_ACCESS \
	(RNIC_ACCESS_REMOTE_WRITE | RNIC_ACCESS_REMOTE_READ | RNIC_ACCESS_REMOTE_ATOMIC)
#define DRV_ALL_ACCESS \
	(DRV_REMOTE_ACCESS | RNIC_ACCESS_LOCAL_WRITE | RNIC_ACCESS_BIND | RNIC_ACCESS_FLUSH_GLOBAL)
/* The low byte of every new key. */
#define KEY_VARIANT	0x5a
/* The offset of the first aligned word in a region of the default shape. */
#define DRV_WORD	5

/* It starts full of bytes that no other region has. */
struct drv_mr {
	uint8_t *data;
	uint8_t *image;		/* what @data should hold */
	size_t len;
	uint64_t addr;		/* of @data */
	uint32_t key;
	struct rnic_page_list pages;
};

/* Each has two CQs and a region of its own. An XRC target has an SRQ too, as its @rq. */
struct drv_qp {
	struct node *node;
	uint32_t qpn;
	uint8_t type;
	bool on_srq;
	struct bm_ring *sq, *rq, *send_cq, *recv_cq;
	struct drv_mr *mr;
	struct rnic_qp_attr attr;

	/* Where its requests go. */
	uint64_t remote_addr;
	uint32_t rkey, remote_srqn;
};

struct send_entry {
	struct rnic_send_wqe wqe;
	union {
		struct rnic_sge sge[28];
		uint8_t bytes[448];
	};
};

struct recv_entry {
	struct rnic_recv_wqe wqe;
	struct rnic_sge sge[31];
};

struct drv_mr *drv_create_mr(struct node *node, size_t len, uint32_t pd, uint32_t access);
/* The command for a region with the pages of @mr, and all rights. */
struct rnic_cmd_create_mr drv_describe_mr(uint32_t key, const struct drv_mr *mr);
void drv_destroy_mr(struct node *node, const struct drv_mr *mr);
struct rnic_sge drv_sge(const struct drv_mr *mr, size_t offset, size_t len);

/* A fast region or a window, in DRV_PD. Returns its key. */
uint32_t drv_create_key(struct node *node, uint8_t type);

/* With a @cq it is an XRC SRQ, in @xrcd. */
struct bm_ring *drv_create_srq(struct node *node, uint32_t pd, struct bm_ring *cq, uint32_t xrcd);

/* Both leave it in RESET. */
struct drv_qp *drv_create_qp(struct node *node, uint8_t type);
struct drv_qp *drv_create_qp_on(struct bm_ring *send_cq, struct bm_ring *recv_cq, uint8_t type);
/* Fills in the peer in @qp->attr, on the GID index that it already holds. */
void drv_aim(struct drv_qp *qp, const struct node *node, uint32_t qpn);
/* The fields that a QP of its type is given on its way up to @state. */
uint32_t drv_state_mask(const struct drv_qp *qp, uint8_t state);
/* Returns the command's status. */
uint8_t drv_modify(struct drv_qp *qp, uint8_t state, uint32_t mask);
void drv_enter(struct drv_qp *qp, uint8_t state);
/* Takes it through every state above its own, up to @state. */
void drv_raise(struct drv_qp *qp, uint8_t state);
struct rnic_qp_attr drv_query(struct drv_qp *qp);

/* A signalled request on @len bytes at @offset of both the local and the remote region. */
struct send_entry drv_request(const struct drv_qp *qp, uint8_t opcode, size_t offset, size_t len);
/* Signalled too. The first gives @key all of @mr's memory, at @mr's address. */
struct send_entry drv_register(uint32_t key, const struct drv_mr *mr);
struct send_entry drv_bind(uint32_t key, const struct drv_mr *mr, size_t offset, size_t len);
struct send_entry drv_invalidate(uint32_t key);
void drv_make_inline(struct send_entry *entry, const uint8_t *data, size_t len);
void drv_post_entry(struct drv_qp *qp, const struct send_entry *entry);
void drv_post(struct drv_qp *qp, uint8_t opcode, size_t offset, size_t len);

/* The tag that the receive at a ring index carries. */
static inline uint32_t drv_tag(uint32_t index)
{
	return 0xabc00000 + index;
}

struct recv_entry drv_receive(const struct drv_qp *qp, size_t offset, size_t len);
void drv_post_recv_entry(struct drv_qp *qp, const struct recv_entry *entry);
void drv_post_recv(struct drv_qp *qp, size_t offset, size_t len);

#endif /* HARNESS_VERBS_H */
