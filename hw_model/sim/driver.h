/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Drives a NIC through its registers, commands, rings and doorbells, in no time. */
#ifndef HW_MODEL_SIM_DRIVER_H
#define HW_MODEL_SIM_DRIVER_H

#include <roce_nic/cmd.h>
#include <roce_nic/dcb.h>
#include <roce_nic/regs.h>
#include <roce_nic/ring.h>

#include "nic/nic.h"
#include "sim/memory.h"
#include "util/table.h"

#define DRIVER_BUDGET	64

struct driver {
	struct nic *nic;
	struct rnic_ring cq;	/* for all of its QPs */
	struct memory memory;
	struct table qps;
	uint32_t qp_count;
	uint32_t mtu;
	struct rnic_gid_entry address;
	struct rnic_cmd_slot *command;
	uint32_t commands;
};

/* A connected QP, with the one buffer that all of its messages use. */
struct driver_qp {
	struct driver *driver;
	uint32_t qpn;
	struct rnic_ring sq, rq;
	struct buffer buffer;
	void (*complete)(struct driver_qp *qp, const struct rnic_cqe *cqe);
};

static inline uint32_t driver_read(struct driver *driver, uint32_t reg)
{
	return nic_reg_read(driver->nic, reg, sizeof(uint32_t));
}

static inline void driver_write(struct driver *driver, uint32_t reg, uint32_t value)
{
	nic_reg_write(driver->nic, reg, value, sizeof(value));
}

static inline uint64_t driver_counter(struct driver *driver, unsigned int counter)
{
	return nic_reg_read(driver->nic, RNIC_REG_COUNTER(counter), sizeof(uint64_t));
}

/* Its @nic and @mtu are set already. Makes room for @completions at once. */
void driver_start(struct driver *driver, const uint8_t mac[6], uint32_t ipv4, uint32_t completions);
void driver_free(struct driver *driver);

void driver_create_qp(struct driver *driver, struct driver_qp *qp, uint32_t sends,
		      uint32_t receives, uint32_t buffer_size);
/* Fills in the addresses and the path MTU; the rest comes from @attr. */
void driver_connect(struct driver_qp *qp, const struct driver_qp *peer, struct rnic_qp_attr attr);
/* Discards what is posted, with no completions. */
void driver_reset_qp(struct driver_qp *qp);

void driver_post_send(struct driver_qp *qp, const struct driver_qp *peer, uint8_t opcode,
		      uint32_t length);
void driver_post_receive(struct driver_qp *qp, uint32_t length);
/* Hands each completion to its QP. Returns false if there was none. */
bool driver_poll(struct driver *driver);

#endif /* HW_MODEL_SIM_DRIVER_H */
