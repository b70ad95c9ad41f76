/* SPDX-License-Identifier: GPL-2.0-only */
/* The fixture for what lies beyond plain RC and UD: builders, SRQs, windows, XRC and clocks. */
#ifndef EXTENDED_H
#define EXTENDED_H

#include "cases.h"

#define WINDOW_RIGHTS	(REMOTE_ACCESS | IBV_ACCESS_REMOTE_ATOMIC)
#define QP_RIGHTS	(WINDOW_RIGHTS | port.flush_right)
#define REGION_RIGHTS	(QP_RIGHTS | IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND)
#define PAGE_BYTES	4096UL
#define MIB		(1024 * 1024UL)

/* Asks for the builder of every operation that the type has. */
struct ibv_qp_init_attr_ex extended_init_attr(enum ibv_qp_type type, struct ibv_cq *cq);
/* Its region has REGION_RIGHTS. */
struct end extended_end(struct ibv_qp_init_attr_ex init);
struct end usual_end(enum ibv_qp_type type);
/* Its receives come from @srq. */
struct end sharing_end(enum ibv_qp_type type, struct ibv_srq *srq, struct ibv_cq *cq);
/* Fills the buffer of @a, and connects the two with QP_RIGHTS. */
struct pair join_ends(struct end a, struct end b);
struct pair extended_pair(enum ibv_qp_type type);

struct ibv_sge part_of(const struct ibv_mr *mr, size_t offset, uint32_t length);
/* Opens a batch of signalled requests. */
struct ibv_qp_ex *start_batch(const struct end *end, uint64_t wr_id);
void set_data(struct ibv_qp_ex *batch, struct ibv_sge sge);
/* Returns how one READ or WRITE ended. */
enum ibv_wc_status transfer(const struct end *end, enum ibv_wr_opcode opcode, struct ibv_sge local,
			    uint64_t addr, uint32_t rkey);
/* The responder refuses a WRITE, which breaks the pair. */
void expect_write_denied(const struct pair *pair, uint64_t addr, uint32_t rkey);

/* Returns a dma-buf of new memory, which is also mapped at @view. */
int new_dmabuf(size_t length, uint8_t **view);

struct ibv_srq *new_srq(uint32_t depth);
int try_srq_receive(struct ibv_srq *srq, struct ibv_sge sge, uint64_t wr_id);

struct ibv_mw *new_window(enum ibv_mw_type type);
struct ibv_mw_bind_info window_on(struct ibv_mr *mr, size_t offset, size_t length, int access);
/* Binds through the QP of @end, and returns the window's new key. */
uint32_t bind_window(const struct end *end, struct ibv_mw *window, struct ibv_mw_bind_info info);
void invalidate_key(const struct end *end, uint32_t key);

/* Processes share the domain of a file; with an @fd of -1 it is private. */
struct ibv_xrcd *open_xrcd(int fd);
struct ibv_srq *new_xrc_srq(struct ibv_xrcd *xrcd, struct ibv_cq *cq);
struct ibv_qp *new_xrc_target(struct ibv_xrcd *xrcd);
/* The same, but these return NULL if the verb fails. */
struct ibv_xrcd *try_open_xrcd(int fd);
struct ibv_srq *try_xrc_srq(struct ibv_xrcd *xrcd, struct ibv_cq *cq, uint32_t depth);
struct ibv_qp *try_xrc_target(struct ibv_xrcd *xrcd);
uint32_t srq_number(struct ibv_srq *srq);

struct ibv_device_attr_ex extended_limits(void);
/* With the standard fields and timestamps; from a parent @domain unless that is NULL. */
struct ibv_cq_ex *new_extended_cq(uint32_t flags, struct ibv_pd *domain);
uint64_t device_clock(void);

/* Returns NULL if the verb fails. */
struct ibv_dm *try_device_memory(size_t length);

#endif /* EXTENDED_H */
