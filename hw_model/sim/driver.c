// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>
#include <stdlib.h>

#include <roce_nic/event.h>

#include "sim/driver.h"
#include "sim/fatal.h"
#include "wire/bytes.h"

#define FIRST_QPN	(RNIC_GSI_QPN + 1)
#define LOG_EVENTS	4
#define HOP_LIMIT	64
/* What Linux sets aside for RoCE's headers. */
#define ROCE_OVERHEAD	96
#define PEER_RIGHTS	(RNIC_ACCESS_REMOTE_WRITE | RNIC_ACCESS_REMOTE_READ)

static void command(struct driver *driver, uint16_t opcode, const void *in, size_t len)
{
	struct rnic_cmd_slot *slot = driver->command;

	*slot = (struct rnic_cmd_slot){ .opcode = htole16(opcode), .in_length = htole16(len) };
	memcpy(slot->data, in, len);
	driver_write(driver, RNIC_REG_CMDQ_PRODUCER, ++driver->commands);
	while (nic_run(driver->nic, DRIVER_BUDGET))
		;
	if (!slot->done || slot->status != RNIC_CMD_OK)
		fatal("a NIC refused command %#x with status %u", opcode, slot->status);
}

static struct rnic_page_list contiguous(uint64_t bus)
{
	return (struct rnic_page_list){ .root = htole64(bus), .page_shift = RNIC_PAGE_SHIFT };
}

static struct rnic_ring_desc make_ring(struct driver *driver, struct rnic_ring *ring,
				       uint32_t entries, uint32_t log_stride, size_t trailer)
{
	uint32_t log_entries = rnic_log_stride(entries, 0);
	size_t size = ((size_t)1 << (log_entries + log_stride)) + trailer;
	size_t pages = (size + RNIC_PAGE_SIZE - 1) / RNIC_PAGE_SIZE;
	uint64_t bus;
	/* The list of its pages follows the ring. */
	uint8_t *bytes = memory_allocate(&driver->memory, size + pages * sizeof(void *), &bus);

	*ring = (struct rnic_ring){
		.pages = (void **)(bytes + size),
		.entries = BIT(log_entries),
		.log_stride = log_stride,
	};
	for (size_t page = 0; page < pages; page++)
		ring->pages[page] = bytes + page * RNIC_PAGE_SIZE;
	return (struct rnic_ring_desc){
		.pages = contiguous(bus), .log_entries = log_entries, .log_stride = log_stride,
	};
}

/* The CQ needs an event queue, though nothing here waits for an event. */
static void create_cq(struct driver *driver, uint32_t completions)
{
	struct rnic_ring events;
	struct rnic_cmd_create_eq eq = {
		.ring = make_ring(driver, &events, BIT(LOG_EVENTS), RNIC_EQE_LOG_STRIDE, 0),
	};
	struct rnic_cmd_create_cq cq = {
		.ring = make_ring(driver, &driver->cq, completions, RNIC_CQE_LOG_STRIDE,
				  sizeof(struct rnic_cq_record)),
	};

	command(driver, RNIC_CMD_CREATE_EQ, &eq, sizeof(eq));
	command(driver, RNIC_CMD_CREATE_CQ, &cq, sizeof(cq));
}

void driver_start(struct driver *driver, const uint8_t mac[6], uint32_t ipv4, uint32_t completions)
{
	struct rnic_cmd_set_gid gid = {
		.entry.gid = { [10] = 0xff, 0xff },
		.entry.vlan = htole16(RNIC_NO_VLAN),
		.entry.type = RNIC_GID_ROCE_V2,
	};
	uint64_t bus;

	driver->command = memory_allocate(&driver->memory, sizeof(*driver->command), &bus);
	driver_write(driver, RNIC_REG_CMDQ_ADDR_LO, (uint32_t)bus);
	driver_write(driver, RNIC_REG_CMDQ_ADDR_HI, bus >> 32);
	driver_write(driver, RNIC_REG_CMDQ_CONTROL, RNIC_CMDQ_ENABLE);
	create_cq(driver, completions);

	put_be32(gid.entry.gid + 12, ipv4);
	memcpy(gid.entry.mac, mac, sizeof(gid.entry.mac));
	command(driver, RNIC_CMD_SET_GID, &gid, sizeof(gid));
	driver->address = gid.entry;
	driver_write(driver, RNIC_REG_PORT_MTU, driver->mtu);
	driver_write(driver, RNIC_REG_PORT_CONTROL, RNIC_PORT_ENABLE);
}

void driver_free(struct driver *driver)
{
	memory_release(&driver->memory);
	free((void *)driver->qps.slots);
}

/* A QP's buffer is a region of its own, which starts at address 0. */
static __le32 key_of(const struct driver_qp *qp)
{
	return htole32(qp->qpn << RNIC_KEY_INDEX_SHIFT);
}

void driver_create_qp(struct driver *driver, struct driver_qp *qp, uint32_t sends,
		      uint32_t receives, uint32_t buffer_size)
{
	struct rnic_cmd_create_qp in = { .type = RNIC_QP_RC };
	struct rnic_cmd_create_mr region = {
		.access = htole32(RNIC_ACCESS_LOCAL_WRITE | PEER_RIGHTS),
		.type = RNIC_MR_PAGED,
		.length = htole64(buffer_size),
		.pages = contiguous(memory_add_buffer(&driver->memory, &qp->buffer)),
	};

	qp->driver = driver;
	qp->qpn = FIRST_QPN + driver->qp_count++;
	if (!rnic_table_reserve(&driver->qps, qp->qpn))
		out_of_memory();
	driver->qps.slots[qp->qpn] = qp;

	region.key = key_of(qp);
	command(driver, RNIC_CMD_CREATE_MR, &region, sizeof(region));
	in.qpn = htole32(qp->qpn);
	in.sq = make_ring(driver, &qp->sq, sends, rnic_send_log_stride(1, 0), 0);
	in.rq = make_ring(driver, &qp->rq, receives, rnic_recv_log_stride(1), 0);
	command(driver, RNIC_CMD_CREATE_QP, &in, sizeof(in));
}

static void enter(struct driver_qp *qp, uint8_t state, uint32_t mask, struct rnic_qp_attr attr)
{
	struct rnic_cmd_modify_qp in = {
		.qpn = htole32(qp->qpn), .mask = htole32(mask | RNIC_QP_SET_STATE), .attr = attr,
	};

	in.attr.state = state;
	command(qp->driver, RNIC_CMD_MODIFY_QP, &in, sizeof(in));
}

void driver_connect(struct driver_qp *qp, const struct driver_qp *peer, struct rnic_qp_attr attr)
{
	uint32_t mtu = min_u32(qp->driver->mtu, peer->driver->mtu);

	attr.log_mtu = RNIC_MAX_LOG_MTU;
	while (attr.log_mtu > RNIC_MIN_LOG_MTU && BIT(attr.log_mtu) + ROCE_OVERHEAD > mtu)
		attr.log_mtu--;
	attr.access = htole32(PEER_RIGHTS);
	attr.dest_qpn = htole32(peer->qpn);
	attr.av.hop_limit = HOP_LIMIT;
	memcpy(attr.av.dgid, peer->driver->address.gid, sizeof(attr.av.dgid));
	memcpy(attr.av.dmac, peer->driver->address.mac, sizeof(attr.av.dmac));

	enter(qp, RNIC_QPS_INIT, RNIC_QP_SET_ACCESS, attr);
	enter(qp, RNIC_QPS_RTR, RNIC_QP_SET_MTU | RNIC_QP_SET_AV | RNIC_QP_SET_DEST_QPN |
	      RNIC_QP_SET_RQ_PSN | RNIC_QP_SET_MIN_RNR_TIMER | RNIC_QP_SET_MAX_DEST_RD_ATOMIC,
	      attr);
	enter(qp, RNIC_QPS_RTS, RNIC_QP_SET_SQ_PSN | RNIC_QP_SET_TIMEOUT | RNIC_QP_SET_RETRY_COUNT |
	      RNIC_QP_SET_RNR_RETRY | RNIC_QP_SET_MAX_RD_ATOMIC, attr);
}

void driver_reset_qp(struct driver_qp *qp)
{
	enter(qp, RNIC_QPS_RESET, 0, (struct rnic_qp_attr){});
}

static void post(struct driver_qp *qp, struct rnic_ring *ring, uint32_t doorbell,
		 struct rnic_sge *sge, uint32_t length)
{
	*sge = (struct rnic_sge){ .length = htole32(length), .lkey = key_of(qp) };
	nic_doorbell_write(qp->driver->nic, doorbell, rnic_doorbell(qp->qpn, ++ring->producer),
			   sizeof(uint64_t));
}

void driver_post_send(struct driver_qp *qp, const struct driver_qp *peer, uint8_t opcode,
		      uint32_t length)
{
	struct rnic_send_wqe *wqe = rnic_ring_entry(&qp->sq, qp->sq.producer);

	*wqe = (struct rnic_send_wqe){ .opcode = opcode, .flags = RNIC_WQE_SIGNALED, .num_sge = 1 };
	if (opcode != RNIC_WQE_SEND)
		wqe->rdma.rkey = key_of(peer);
	post(qp, &qp->sq, RNIC_DB_SEND, (struct rnic_sge *)(wqe + 1), length);
}

void driver_post_receive(struct driver_qp *qp, uint32_t length)
{
	struct rnic_recv_wqe *wqe = rnic_ring_entry(&qp->rq, qp->rq.producer);

	*wqe = (struct rnic_recv_wqe){ .num_sge = 1 };
	post(qp, &qp->rq, RNIC_DB_RECV, (struct rnic_sge *)(wqe + 1), length);
}

bool driver_poll(struct driver *driver)
{
	uint32_t first = driver->cq.consumer;
	const struct rnic_cqe *cqe;

	while ((cqe = rnic_cq_peek(&driver->cq, driver->cq.consumer))) {
		struct driver_qp *qp = rnic_table_get(&driver->qps, le32toh(cqe->qpn));

		if (!qp)
			fatal("a NIC completed a request of QP %u, which it has not got",
			      le32toh(cqe->qpn));
		qp->complete(qp, cqe);
		driver->cq.consumer++;
		rnic_cq_release(&driver->cq);
	}
	return driver->cq.consumer != first;
}
