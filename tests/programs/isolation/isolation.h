/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * roce-isolation NAME runs a case of roce-cases' kind in two processes. One
 * has no privilege, and knows all about the other, the bystander, which is root.
 */
#ifndef ISOLATION_H
#define ISOLATION_H

#include <rdma/roce_nic-queue.h>

#include "extended.h"

#define MEMLOCK_BYTES	(2 * MIB)

/* Memory that the bystander has opened to its own peers, with every right. */
struct secret {
	uint64_t addr;
	uint32_t key;
	uint32_t window_key;
};

extern struct secret secret;

/* Runs @body with a port of its own, and then checks all that the bystander has. */
void run_unprivileged(void (*body)(void));

/* Returns MAP_FAILED if the context's device file refuses. */
void *try_mapping(size_t first_page, size_t pages);
void *map_doorbells(void);

/* The memory behind the queues of an end. */
struct rings {
	uint8_t *completions;
	uint8_t *sends;
	uint8_t *receives;
	size_t send_stride;
	size_t receive_stride;
};

struct end exposed_end(enum ibv_qp_type type, struct rings *rings);

#endif /* ISOLATION_H */
