/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of one NIC, and the services that all its parts use. */
#ifndef HW_MODEL_DEVICE_H
#define HW_MODEL_DEVICE_H

#include <endian.h>

#include <roce_nic/cmd.h>
#include <roce_nic/regs.h>

#include "nic/buffer.h"
#include "nic/dcb.h"
#include "nic/eq.h"
#include "nic/fault.h"
#include "nic/flow_control.h"
#include "nic/gid.h"
#include "nic/limits.h"
#include "nic/nic.h"
#include "nic/phy.h"
#include "nic/port.h"
#include "nic/sched.h"
#include "nic/timer.h"
#include "util/table.h"
#include "wire/text.h"

#define NIC_DETAIL_SIZE		160

struct nic_cmdq {
	uint64_t addr;
	uint32_t entries;	/* 0 while disabled */
	uint32_t producer;
	uint32_t consumer;
	/* The command at @consumer, while it takes more than one step. */
	bool unfinished;
	uint32_t progress;
	struct rnic_cmd_slot slot;
};

struct nic_counter_set {
	uint32_t users;
	uint64_t values[RNIC_CNT_FIRST_PRIORITY];
};

struct nic {
	const struct nic_host_ops *ops;
	void *host;
	uint8_t mac[MAC_SIZE];
	struct nic_phy phy;
	struct line line;		/* the host's, at any forced speed */
	uint32_t receive_mbps;
	bool slow_peer;
	struct nic_faults faults;

	/* A reset zeroes everything from here on. */
	uint32_t fatal_reason;		/* nothing runs unless this is 0 */
	struct nic_ailments ailments;
	uint32_t scratch;
	struct nic_cmdq cmdq;
	struct nic_port port;
	struct nic_dcb dcb;
	struct nic_buffers buffers;
	struct nic_flow_control flow_control;
	struct nic_sched sched;
	struct nic_timers timers;
	struct nic_gid_table gids;

	struct table eqs;
	struct table eth_rings;
	struct table mrs;
	struct table cqs;
	struct table qps;
	struct table srqs;
	struct table groups;
	struct table counter_sets;
	uint8_t *memory;

	struct list flushing;		/* QPs with entries to flush */
	uint32_t requests_held;		/* by all QPs together */
	uint32_t receives_kept;		/* by all SRQs together */
	uint32_t unprioritized;		/* QPs below this number have yet to see new rules */
	uint64_t last_serial;
	uint64_t counters[RNIC_COUNTERS];
	char detail[NIC_DETAIL_SIZE];	/* see nic_detail() */
};

#define PRINTF(n) __attribute__((format(printf, n, (n) + 1)))

PRINTF(3) void nic_print_trace(struct nic *nic, enum nic_trace_kind kind, const char *format, ...);
/* For a trace that follows: puts the cause and its values in @nic->detail, and returns that. */
PRINTF(2) const char *nic_detail(struct nic *nic, const char *format, ...);
void nic_fail(struct nic *nic, uint32_t reason, const char *why);

/* Its arguments are worked out only if the host listens. */
#define nic_trace(nic, ...) \
	((nic)->ops->trace ? nic_print_trace(nic, __VA_ARGS__) : (void)0)

/* Counts a dropped frame and says why. */
#define nic_drop(nic, counter, ...) \
	(nic_count(nic, counter), nic_trace(nic, NIC_TRACE_DROP, __VA_ARGS__))

static inline uint64_t nic_now(struct nic *nic)
{
	return nic->ops->now_ns(nic->host);
}

static inline void nic_count(struct nic *nic, enum rnic_counter counter)
{
	nic->counters[counter]++;
}

/* Indexed by enum rnic_priority_counter. */
static inline uint64_t *priority_counters(struct nic *nic, unsigned int priority)
{
	return &nic->counters[RNIC_CNT_PRIORITY(priority, 0)];
}

/* Whether frames pass to and from the wire. */
static inline bool port_is_up(const struct nic *nic)
{
	return nic->phy.status & RNIC_PORT_LINK_UP &&
	       (nic->port.control & (RNIC_PORT_ENABLE | RNIC_PORT_LOOPBACK)) == RNIC_PORT_ENABLE;
}

/* NULL if it cannot be allocated. */
uint8_t *device_memory(struct nic *nic);
/* Both return false for an access that is not within device memory. */
bool device_memory_load(struct nic *nic, uint64_t bar_offset, unsigned int size, uint64_t *value);
bool device_memory_store(struct nic *nic, uint64_t bar_offset, unsigned int size, uint64_t value);

static inline bool cmdq_has_work(const struct nic *nic)
{
	return nic->cmdq.consumer != nic->cmdq.producer && !nic->ailments.commands_hang;
}

/* Runs the command that is waiting, or a part of it. Call it only if cmdq_has_work(). */
void cmdq_step(struct nic *nic);

#endif /* HW_MODEL_DEVICE_H */
