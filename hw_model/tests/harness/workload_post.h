/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses a workload's requests, and notes what each must deliver. */
#ifndef HARNESS_WORKLOAD_POST_H
#define HARNESS_WORKLOAD_POST_H

#include "workload_flow.h"

/* Cuts a range into pieces and lists them last first, so that mixing them up shows. */
struct sge_list scatter_over(struct run *run, struct rnic_sge range);
void post_random_request(struct run *run, struct flow *flow);

#endif /* HARNESS_WORKLOAD_POST_H */
