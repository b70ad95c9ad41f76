// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "nic/base/timer.h"
#include "nic/card/card.h"
#include "nic/card/snapshot.h"
#include "nic/function/cmdq.h"
#include "nic/function/function.h"
#include "nic/mem/bus.h"
#include "nic/port/buffer.h"
#include "nic/port/port.h"
#include "nic/port/sched.h"
#include "nic/port/tx.h"
#include "nic/steer/steer.h"
#include "nic/transport/completion.h"
#include "nic/transport/congestion.h"
#include "nic/transport/priority.h"

struct rnic_card {
	struct nic_base base;
	struct rnic_function function;
	struct rnic_port port;
};

/* The function that a port's frames and news go to. */
static struct rnic_function *function_of(struct rnic_port *port)
{
	return &container_of(port, struct rnic_card, port)->function;
}

static void receive(struct rnic_port *port, struct roce_packet *pkt)
{
	rnic_steer_frame(&function_of(port)->steer, pkt);
}

static void link_changed(struct rnic_port *port)
{
	rnic_function_report_link(function_of(port));
}

static void rules_changed(struct rnic_port *port)
{
	rnic_classify_all(&function_of(port)->transport);
}

static void out_of_memory(struct rnic_port *port)
{
	rnic_bus_fail(&function_of(port)->bus, RNIC_FATAL_INTERNAL,
		      "the host has no memory for a received frame");
}

static const struct nic_port_client port_client = {
	.receive = receive,
	.link_changed = link_changed,
	.rules_changed = rules_changed,
	.out_of_memory = out_of_memory,
};

struct rnic_card *rnic_card_create(const struct rnic_card_config *config)
{
	struct rnic_card *card = calloc(1, sizeof(*card));

	if (!card)
		return NULL;
	card->base.ops = config->ops;
	card->base.host = config->host;
	card->base.wakeup_ns = NIC_NEVER;

	card->port.base = &card->base;
	card->port.client = &port_client;
	card->port.ops = config->port.ops;
	card->port.host = config->port.host;
	memcpy(card->port.mac, config->port.mac, MAC_SIZE);
	rnic_port_init(&card->port);

	rnic_function_init(&card->function, &card->port, config->function.ops,
			   config->function.host);
	rnic_card_reset(card);
	return card;
}

void rnic_card_destroy(struct rnic_card *card)
{
	rnic_function_clear(&card->function);
	rnic_port_stop(&card->port);
	free(card);
}

void rnic_card_reset(struct rnic_card *card)
{
	rnic_function_reset(&card->function);
}

enum rnic_snapshot_result rnic_card_save(struct rnic_card *card, void **bytes, size_t *size)
{
	return rnic_snapshot_write(&card->function, bytes, size);
}

enum rnic_snapshot_result rnic_card_load(const struct rnic_card_config *config, const void *bytes,
					 size_t size, struct rnic_card **card)
{
	static const struct rnic_port_ops unplugged;
	struct rnic_card *loaded = rnic_card_create(config);
	enum rnic_snapshot_result result;

	if (!loaded)
		return RNIC_SNAPSHOT_NO_MEMORY;
	/* The host may go on with its old card, so it is not told of timers or light yet. */
	loaded->base.wakeup_ns = 0;
	loaded->port.ops = &unplugged;
	result = rnic_snapshot_read(&loaded->function, bytes, size);
	if (result) {
		rnic_card_destroy(loaded);
		return result;
	}

	loaded->port.ops = config->port.ops;
	if (config->port.ops->set_dark)
		config->port.ops->set_dark(config->port.host, loaded->port.phy.dark);
	rnic_timers_request(&loaded->base);
	*card = loaded;
	return RNIC_SNAPSHOT_OK;
}

struct rnic_function *rnic_card_function(struct rnic_card *card)
{
	return &card->function;
}

struct rnic_port *rnic_card_port(struct rnic_card *card)
{
	return &card->port;
}

RARE static unsigned int step_impairments(struct rnic_port *port)
{
	unsigned int steps = 0;

	if (impair_has_work(&port->rx_impairment))
		steps += rnic_port_receive_delayed(port);
	if (impair_has_work(&port->tx_impairment))
		steps += rnic_port_send_delayed(port);
	port->impaired = impair_active(&port->rx_impairment) || impair_active(&port->tx_impairment);
	return steps;
}

/* One step of each kind of work, so that none starves another. */
static unsigned int step_all(struct rnic_card *card)
{
	struct nic_transport *transport = &card->function.transport;
	unsigned int steps = rnic_buffers_step(&card->port);

	if (card->port.impaired)
		steps += step_impairments(&card->port);
	if (transport->unclassified) {
		rnic_classify_step(transport);
		return steps + 1;
	}
	steps += rnic_sched_step(&card->port);
	steps += rnic_flush_step(transport);
	if (!function_has_command(&card->function))
		return steps;
	rnic_cmdq_step(&card->function);
	return steps + 1;
}

static bool has_work(const struct rnic_card *card)
{
	const struct nic_transport *transport = &card->function.transport;

	return rnic_sched_has_work(&card->port) || rnic_buffers_have_work(&card->port) ||
	       !list_empty(&transport->flushing) || transport->unclassified ||
	       function_has_command(&card->function) ||
	       impair_has_work(&card->port.rx_impairment) ||
	       impair_has_work(&card->port.tx_impairment);
}

bool rnic_card_run(struct rnic_card *card, unsigned int budget)
{
	unsigned int done = 0;

	if (card->base.halted) {
		/* A flap is in the cable, so the other end gets its link back all the same. */
		rnic_timer_fire_alone(&card->base, &card->port.flap.timer);
		return false;
	}
	rnic_timers_fire(&card->base);
	card->port.sched.cable_full = false;

	while (done < budget) {
		unsigned int steps = step_all(card);

		if (!steps || card->base.halted)
			return false;
		done += steps;
	}
	return has_work(card);
}

void rnic_card_set_slow_peer(struct rnic_card *card, bool slow)
{
	card->function.transport.slow_peer = slow;
}

bool rnic_card_query_rate(struct rnic_card *card, uint32_t qpn, struct nic_rate *rate)
{
	const struct nic_qp *qp = rnic_table_get(&card->function.transport.qps, qpn);

	if (qp)
		rnic_congestion_query(qp, rate);
	return qp;
}
