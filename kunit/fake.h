/* SPDX-License-Identifier: GPL-2.0-only */
/* A stand-in for the device, and verbs objects on it. Each lasts as long as its test. */
#ifndef RNIC_KUNIT_FAKE_H
#define RNIC_KUNIT_FAKE_H

#include <kunit/test.h>

#include "../drivers/roce_nic/rdma/qp.h"

#define RNIC_FAKE_QPS	16

/**
 * struct rnic_fake - registers in RAM, and a thread that answers commands
 * @dev: the driver's view
 * @pdev: enough of a PCI function for DMA memory and the command register
 * @bus: routes its configuration accesses
 * @pci_command: that register
 * @irq_config_writes: how many configuration writes came from a hard interrupt
 * @absent: configuration reads give all ones
 * @regs: the register BAR
 * @doorbells: the kernel's doorbell page
 * @thread: answers commands
 * @commands: how many it has answered
 * @last: the last of them, as it was posted
 * @silent: answer no more
 * @status: given to every command
 * @refuse_nth: counts commands down, and the one that takes it to zero finds no memory
 * @answer: given to every command but QUERY_QP
 * @answer_length: claimed for @answer
 * @qps: what MODIFY_QP has set, by QP number
 */
struct rnic_fake {
	struct rnic_dev dev;
	struct pci_dev pdev;
	struct pci_bus bus;
	u16 pci_command;
	unsigned int irq_config_writes;
	bool absent;
	__le32 *regs;
	__le64 *doorbells;
	struct task_struct *thread;
	u32 commands;
	struct rnic_cmd_slot last;
	bool silent;
	u8 status;
	unsigned int refuse_nth;
	u8 answer[RNIC_CMD_DATA_SIZE];
	u16 answer_length;
	struct rnic_qp_attr qps[RNIC_FAKE_QPS];
};

/* A PD and a CQ on a fake device. */
struct rnic_fake_verbs {
	struct rnic_fake *fake;
	struct ib_device *ibdev;
	struct ib_pd *pd;
	struct ib_cq *cq;
	u32 cqes;			/* written to @cq so far */
	struct completion cq_event;	/* done by @cq's completion handler */
	enum ib_event_type last_event;	/* given to rnic_fake_on_event() */
	unsigned int events;
};

#define RNIC_FAKE_CQ_ENTRIES	16
#define RNIC_FAKE_WQ_ENTRIES	4

/* Bounds a wait that only a failing test sits out. */
#define RNIC_FAKE_TIMEOUT	(20 * HZ)

static inline __le32 *rnic_fake_reg(struct rnic_fake *fake, u32 reg)
{
	return &fake->regs[reg / sizeof(*fake->regs)];
}

static inline u64 rnic_fake_doorbell(struct rnic_fake *fake, u32 offset)
{
	return le64_to_cpu(fake->doorbells[offset / sizeof(*fake->doorbells)]);
}

/* Whether the device is halted, after the work item that completes a halt has run. */
static inline bool rnic_fake_halted(struct rnic_fake *fake)
{
	flush_work(&fake->dev.health.halt_work);
	return rnic_halted(&fake->dev);
}

/* fake_device.c */
extern const struct rnic_device_info rnic_fake_info;
struct rnic_fake *rnic_fake_create(struct kunit *test);
void rnic_fake_hang(struct rnic_fake *fake);
void rnic_fake_event(struct rnic_fake *fake, enum rnic_event_type type, u32 id);

/* fake_verbs.c */
void rnic_fake_on_event(struct ib_event *event, void *context);
int rnic_fake_verbs_init(struct kunit *test);
struct ib_cq *rnic_fake_polled_cq(struct kunit *test, enum ib_poll_context context);
void rnic_fake_free_polled_cq(struct kunit *test, struct ib_cq *cq);
struct ib_qp_init_attr rnic_fake_qp_attr(struct kunit *test, enum ib_qp_type type);
struct ib_qp *rnic_fake_create_qp(struct kunit *test, struct ib_qp_init_attr *init);
struct ib_qp *rnic_fake_qp(struct kunit *test, enum ib_qp_type type);
void rnic_fake_destroy_qp(struct kunit *test, struct ib_qp *qp);
int rnic_fake_move(struct ib_qp *qp, enum ib_qp_state state);
int rnic_fake_send(struct ib_qp *qp, u64 wr_id);
int rnic_fake_recv(struct ib_qp *qp, u64 wr_id, u32 length);
void rnic_fake_write_cqe(struct kunit *test, const struct rnic_cqe *cqe);
void rnic_fake_complete(struct kunit *test, struct ib_qp *qp, u8 opcode, u32 index);
struct ib_wc rnic_expect_wc(struct kunit *test, u64 wr_id, enum ib_wc_status status);
void rnic_expect_no_wc(struct kunit *test);

#endif /* RNIC_KUNIT_FAKE_H */
