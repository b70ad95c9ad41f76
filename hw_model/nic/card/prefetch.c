// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/card/prefetch.h"
#include "nic/mem/key.h"
#include "nic/port/port.h"
#include "nic/transport/congestion.h"
#include "nic/transport/extended.h"
#include "nic/transport/prefetch.h"
#include "util/prefetch.h"

static void prefetch_register(const struct rnic_port *port, uint32_t reg)
{
	prefetch(&port->dcb.active[DCB_INDEX(reg)]);
}

static void prefetch_port(const struct rnic_port *port)
{
	prefetch_members(port, base, host);
	prefetch_members(port, phy.status, impaired);
	prefetch(&port->control);
	prefetch_register(port, RNIC_REG_DEFAULT_PRIORITY);
	prefetch_register(port, RNIC_REG_PRIORITY_BUFFER(0));
	prefetch_register(port, RNIC_REG_BUFFER_SIZE(0));
	prefetch_register(port, RNIC_REG_CC(RNIC_CC_RP_PRIORITIES));
	prefetch_members(port, dcb.rules, buffers.used);
	prefetch(&port->flow_control.paused);
	prefetch(&port->flow_control.frame_due);
	prefetch_members(port, sched.ready, sched.line);
	prefetch_members(port, sched.limited_classes, counters[RNIC_CNT_TX_BYTES]);
	prefetch(&port->counters[RNIC_CNT_RX_SIZES + RNIC_SIZE_RANGES - 1]);
	prefetch_members(port, counters[RNIC_CNT_TX_SIZES],
			 counters[RNIC_CNT_TX_SIZES + RNIC_SIZE_RANGES - 1]);
	prefetch(&port->counters[RNIC_CNT_RX_SIZES]);
	prefetch(&port->loopback_length);
}

void rnic_prefetch_function(const struct rnic_function *function)
{
	const struct nic_transport *transport = &function->transport;

	prefetch_members(function, vport.port, vport.settings);
	prefetch(&function->vport.enabled);
	prefetch_members(function, bus.ops, mem.mrs);
	prefetch(&function->steer);
	prefetch_members(function, cmdq.entries, cmdq.unfinished);
	prefetch_members(function, counters.values[RNIC_CNT_ROCE_RX_PACKETS],
			 counters.values[RNIC_CNT_ROCE_TX_BYTES]);
	prefetch_members(transport, base, faults.count);
	prefetch_members(transport, qps, gids.entries[0]);
	prefetch_members(function, transport.gids.end, bond.partner);
}

static void prefetch_slot(const struct table *table, uint32_t id)
{
	if (id < table->size)
		prefetch(&table->slots[id]);
}

void rnic_prefetch_qp(const struct rnic_function *function, const struct rnic_port *port,
		      unsigned int step, uint32_t qpn, uint32_t key)
{
	const struct nic_qp *qp;
	const struct nic_mr *mr;

	if (step == 1) {
		/* The CPU takes only so many requests at a time. */
		prefetch_port(port);
		prefetch_slot(&function->transport.qps, qpn);
		prefetch_slot(&function->mem.mrs, key >> RNIC_KEY_INDEX_SHIFT);
		return;
	}
	qp = rnic_table_get(&function->transport.qps, qpn);
	mr = rnic_table_get(&function->mem.mrs, key >> RNIC_KEY_INDEX_SHIFT);
	if (!qp || !mr)
		return;
	if (step == 2) {
		prefetch_whole(qp);
		prefetch_whole(mr);
		return;
	}
	rnic_prefetch_request(qp);
	if (qp->extended)
		prefetch_whole(qp->extended);
	if (qp->congestion)
		prefetch_bytes(qp->congestion, sizeof(*qp->congestion) + CACHE_LINE);
	prefetch_bytes(&port->counters[RNIC_CNT_PRIORITY(qp->req.flow.priority % DCB_PRIORITIES, 0)],
		       (RNIC_PRIO_TX_BYTES + 1) * sizeof(uint64_t));
}
