/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saving and loading a fabric: its time, its events, its plan's settings, links and switches. */
#ifndef HW_MODEL_FABRIC_SNAPSHOT_H
#define HW_MODEL_FABRIC_SNAPSHOT_H

#include "fabric/fabric.h"

/* What an endpoint outside the fabric has in it. */
struct fabric_sender {
	struct link *link;
	struct event *event;
};

/*
 * Between runs of the event queue. Loads into a fabric of the same plan and the same @senders,
 * in place of fabric_start(), and calls no endpoint. After a failure, it is fit only to be freed.
 */
void fabric_snapshot(struct marshal *m, struct fabric *fabric, const struct fabric_sender *senders,
		     unsigned int sender_count);

#endif /* HW_MODEL_FABRIC_SNAPSHOT_H */
