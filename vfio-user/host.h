/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running the model, and the host operations that it calls. */
#ifndef VFIO_USER_HOST_H
#define VFIO_USER_HOST_H

#include "arguments.h"
#include "config_space.h"
#include "dma.h"
#include "nic/card/card.h"
#include "port.h"

struct host {
	const struct arguments *args;
	struct port *port;
	struct dma dma;
	struct config_space config;
	uint64_t epoch_ns;		/* when the model's clock was 0 */

	struct rnic_card *card;		/* NULL without a client, and the rest is then unused */
	struct rnic_card_ops card_ops;
	struct line line;
	uint64_t deadline_ns;		/* on CLOCK_MONOTONIC, or NIC_NEVER */
	uint32_t raised;		/* vectors that are yet to be signalled */
	bool link_up;
	bool no_carrier;		/* as the control socket has said */
};

void host_init(struct host *host, const struct arguments *args, struct port *port);
/* Each client gets a new card. Between clients, the other end of a cable has no link. */
void host_plug(struct host *host);
void host_unplug(struct host *host);
void host_reset(struct host *host);
/* Follows a change of @host->line or of the receive rate. */
void host_apply_line(struct host *host);

/* Each does one batch, and returns true if there is more to do. */
bool host_receive(struct host *host);
bool host_run(struct host *host);

#endif /* VFIO_USER_HOST_H */
