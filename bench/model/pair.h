/* SPDX-License-Identifier: GPL-2.0-only */
/* Two NICs back to back, in virtual time, each in a simulated host. */
#ifndef BENCH_PAIR_H
#define BENCH_PAIR_H

#include "sim/host.h"

struct connection {
	struct sim_qp requester, responder;
};

void pair_start(void);
/* @reads is how many READs may be outstanding. */
void pair_connect(struct connection *connection, uint32_t buffer_size, uint8_t reads);
/* Carries one message from its post to its completion, and checks what arrived. */
void pair_transfer(struct connection *connection, uint8_t opcode, uint32_t length);

#endif /* BENCH_PAIR_H */
