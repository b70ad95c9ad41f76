// SPDX-License-Identifier: GPL-2.0-or-later
/* Any register accesses, commands and Ethernet descriptors, at a NIC with traffic in flight. */
#include "fuzz/ethernet.h"
#include "fuzz/steps.h"
#include "host/fault_describe.h"
#include "host/fault_parse.h"
#include "nic/card/card.h"

#define ARENA_PAGES	16
#define ARENA_SIZE	(ARENA_PAGES * RNIC_PAGE_SIZE)
#define LOG_REGISTER	2	/* the size in a struct access */
#define NEW_ID		5
#define MAX_TIME_SCALE	10000

/* Memory for the objects that a script creates. Its first page is a table of its pages. */
static uint8_t *arena;
static uint64_t arena_bus;

static void step_register(const struct step *step)
{
	struct access access;

	step_read(step, &access, sizeof(access));
	access.offset %= RNIC_REGS_SIZE;
	access.size = 1U << access.size % 4;
	scene_lose_control();
	rnic_reg_write(near->host.function, access.offset, access.value, access.size);
	rnic_reg_read(near->host.function, access.offset, access.size);
	near->host.run_owed = true;
}

struct command {
	uint16_t opcode;
	uint8_t unused[6];	/* aligns the fields for the mutator */
	uint8_t data[RNIC_CMD_DATA_SIZE];
};

/* With an odd selector, the command waits in its slot for the next run. */
static void step_command(const struct step *step)
{
	const size_t head = offsetof(struct command, data);
	struct command command;

	step_read(step, &command, sizeof(command));
	scene_lose_control();
	drv_command_slot(near, command.opcode, command.data, sizeof(command.data))->in_length =
		step->len < head ? 0 : step->len - head;
	host_write(&near->host, RNIC_REG_CMDQ_PRODUCER, near->device.command_index);
	if (step->which % 2 == 0)
		scene_run(1);
}

static void step_restart(const struct step *step)
{
	scene_lose_control();
	if (step->which % 2)
		rnic_card_reset(near->host.card);
	drv_enable_commands(near);
}

/* Writes to the arena's page of the selector. */
static void step_store(const struct step *step)
{
	size_t at = step->which % ARENA_PAGES * RNIC_PAGE_SIZE;

	memcpy(arena + at, step->bytes, step->len < ARENA_SIZE - at ? step->len : ARENA_SIZE - at);
}

struct bus_fault {
	uint16_t span;
	uint8_t kinds;
};

static void step_bus_fault(const struct step *step)
{
	struct memory *mem = &near->host.memory;
	const struct span *span;
	struct bus_fault fault;

	step_read(step, &fault, sizeof(fault));
	scene_lose_control();
	span = &mem->mapped.at[mem->mapped.count - 1 - fault.span % mem->mapped.count];
	memory_fault(mem, span->data, span->len, fault.kinds);
}

struct line_change {
	uint32_t mbps;
	uint16_t time_scale;
	uint8_t paced;
	uint8_t down;
};

static void step_line(const struct step *step)
{
	struct line_change line;

	step_read(step, &line, sizeof(line));
	dcb_set_line(near, 1 + line.mbps % NIC_MAX_SPEED_MBPS, 1 + line.time_scale % MAX_TIME_SCALE,
		     line.paced % 2);
	host_set_link(&near->host, line.down % 2 == 0);
}

/* The text of a fault on demand. */
static void step_inject(const struct step *step)
{
	char *text = step_text(step);
	char complaint[RNIC_FAULT_COMPLAINT_SIZE] = "";
	struct rnic_fault_state faults;
	struct rnic_fault fault;

	scene_lose_control();
	if (rnic_fault_parse(text, &fault, complaint))
		require(rnic_fault_describe_result(rnic_fault_inject(near->host.card, &fault))
				.s[0]);
	else
		require(complaint[0]);
	free(text);
	rnic_fault_query(near->host.card, &faults);
	require(strchr(rnic_fault_describe_state(&faults).s, '}'));
	near->host.run_owed = true;
}

static void start(void)
{
	scene_start(SOFTWARE_ANY_DRIVER);
	arena = memory_alloc(&near->host.memory, ARENA_SIZE);
	arena_bus = memory_map(&near->host.memory, arena, ARENA_SIZE);
	for (size_t i = 0; i < RNIC_TABLE_ENTRIES; i++)
		((uint64_t *)arena)[i] = arena_bus + i % ARENA_PAGES * RNIC_PAGE_SIZE;
	ethernet_start();
}

static void seed_command(uint16_t opcode, const void *data, size_t len)
{
	struct command command = { .opcode = opcode };

	memcpy(command.data, data, len);
	seed_step(step_command, 0, &command, offsetof(struct command, data) + len);
}

#define COMMAND(name, type, ...) \
	seed_command(RNIC_CMD_##name, &(struct rnic_##type){ __VA_ARGS__ }, \
		     sizeof(struct rnic_##type))

static void seed_register(uint32_t reg, uint32_t value)
{
	SEED(step_register, 0, access, value, reg, LOG_REGISTER);
}

static struct rnic_ring_desc arena_ring(unsigned int page, uint8_t log_stride)
{
	return (struct rnic_ring_desc){
		.pages.root = arena_bus + page * RNIC_PAGE_SIZE,
		.pages.page_shift = RNIC_PAGE_SHIFT,
		.log_entries = 3,
		.log_stride = log_stride,
	};
}

static struct rnic_cmd_create_mr arena_region(uint32_t key)
{
	return (struct rnic_cmd_create_mr){
		.key = key, .pd = DRV_PD, .access = DRV_ALL_ACCESS, .type = RNIC_MR_PAGED,
		.iova = scene_qp(PAIR_RC)->mr->addr, .length = ARENA_SIZE,
		.pages = { .root = arena_bus, .page_shift = RNIC_PAGE_SHIFT, .levels = 1 },
	};
}

/* From nothing to a QP that sends to itself, and back. */
static void seed_life(uint8_t type)
{
	struct drv_qp qp = *scene_qp(PAIR_LOOPBACK);
	struct send_entry entry;

	qp.type = type;
	qp.attr.dest_qpn = NEW_ID;
	entry = drv_request(&qp, RNIC_WQE_SEND, 0, 0);
	COMMAND(CREATE_EQ, cmd_create_eq, NEW_ID, .ring = arena_ring(1, RNIC_EQE_LOG_STRIDE));
	COMMAND(CREATE_CQ, cmd_create_cq, NEW_ID, NEW_ID,
		.ring = arena_ring(2, RNIC_CQE_LOG_STRIDE));
	COMMAND(CREATE_SRQ, cmd_create_srq, NEW_ID, DRV_PD, .type = RNIC_SRQ_BASIC,
		.ring = arena_ring(3, RNIC_RECV_MIN_LOG_STRIDE));
	COMMAND(CREATE_QP, cmd_create_qp, NEW_ID, DRV_PD, .send_cqn = NEW_ID, .recv_cqn = NEW_ID,
		.type = type, .flags = RNIC_QP_USES_SRQ, .srqn = NEW_ID,
		.sq = arena_ring(4, RNIC_SEND_MIN_LOG_STRIDE));
	qp.attr.rq_psn = qp.attr.sq_psn;
	for (unsigned int state = RNIC_QPS_INIT; state <= RNIC_QPS_RTS; state++) {
		qp.attr.state = state;
		COMMAND(MODIFY_QP, cmd_modify_qp, NEW_ID, drv_state_mask(&qp, state), qp.attr);
	}
	seed_step(step_store, 4, &entry, sizeof(entry.wqe) + sizeof(entry.sge[0]));
	seed_register(RNIC_REG_EQ_ARM(NEW_ID), 0);
	SEED(step_doorbell, 0, access, rnic_doorbell(NEW_ID, 0), RNIC_DB_ARM_CQ, 3);
	SEED(step_doorbell, 0, access, rnic_doorbell(NEW_ID, 2), RNIC_DB_SRQ, 3);
	SEED(step_doorbell, 0, access, rnic_doorbell(NEW_ID, 2), RNIC_DB_SEND, 3);
	seed_step(step_run, 4, NULL, 0);
	COMMAND(DESTROY_QP, cmd_object, .id = NEW_ID);
	COMMAND(DESTROY_SRQ, cmd_object, .id = NEW_ID);
	COMMAND(DESTROY_CQ, cmd_object, .id = NEW_ID);
	COMMAND(DESTROY_EQ, cmd_object, .id = NEW_ID);
	seed_end();
}

static void seed_busy(enum scene_pair pair)
{
	if (pair != PAIR_XRC_IN)
		seed_traffic(pair, pair == PAIR_RC ? RNIC_WQE_READ : RNIC_WQE_SEND, 4000);
	if (pair != PAIR_XRC_OUT)
		seed_traffic(pair | SCENE_SECOND, RNIC_WQE_SEND, 4000);
	seed_step(step_run, 0, NULL, 0);
}

/* Each object of a busy QP is changed, and then taken away. */
static void seed_changes(enum scene_pair pair)
{
	const struct drv_qp *qp = scene_qp(pair);
	struct rnic_cmd_create_mr region = arena_region(qp->mr->key);
	struct rnic_qp_attr attr = qp->attr;

	seed_busy(pair);
	COMMAND(MODERATE_CQ, cmd_moderate_cq, qp->recv_cq->id, 4, 100);
	seed_step(step_poll, pair, NULL, 0);
	COMMAND(RESIZE_CQ, cmd_resize, qp->recv_cq->id, .ring = arena_ring(1, RNIC_CQE_LOG_STRIDE));
	seed_command(RNIC_CMD_MODIFY_MR, &region, sizeof(region));
	attr.state = RNIC_QPS_SQD;
	COMMAND(MODIFY_QP, cmd_modify_qp, qp->qpn, RNIC_QP_SET_STATE, attr);
	COMMAND(MODIFY_QP, cmd_modify_qp, qp->qpn, RNIC_QP_SET_AV, attr);
	COMMAND(QUERY_QP, cmd_object, .id = qp->qpn);
	COMMAND(DUMP_QP, cmd_object, .id = qp->qpn);
	seed_wait_and_end(pair);

	seed_busy(pair);
	COMMAND(CREATE_COUNTERS, cmd_object, .id = NEW_ID);
	COMMAND(BIND_COUNTERS, cmd_bind_counters, qp->qpn, NEW_ID);
	COMMAND(QUERY_COUNTERS, cmd_query_counters, NEW_ID, RNIC_CNT_ROCE_RX_PACKETS);
	COMMAND(DESTROY_COUNTERS, cmd_object, .id = NEW_ID);
	if (qp->on_srq) {
		COMMAND(ARM_SRQ, srq_limit, qp->rq->id, 1);
		COMMAND(QUERY_SRQ, cmd_object, .id = qp->rq->id);
		COMMAND(RESIZE_SRQ, cmd_resize, qp->rq->id,
			.ring = arena_ring(2, RNIC_MAX_LOG_STRIDE));
		COMMAND(DESTROY_SRQ, cmd_object, .id = qp->rq->id);
	}
	COMMAND(DESTROY_MR, cmd_object, .id = qp->mr->key >> RNIC_KEY_INDEX_SHIFT);
	COMMAND(DESTROY_QP, cmd_object, .id = qp->qpn);
	COMMAND(DESTROY_CQ, cmd_object, .id = qp->send_cq->id);
	seed_wait_and_end(pair);

	seed_busy(pair);
	SEED(step_bus_fault, 0, bus_fault, pair, FAULT_READ | FAULT_WRITE);
	SEED(step_line, 0, line_change, 1000, 10, true, pair % 2);
	SEED(step_receive_rate, 0, receive_rate, 10);
	seed_wait_and_end(pair);
}

/* Objects go while their timers run and their events wait. */
static void seed_timers(enum scene_pair pair)
{
	const struct drv_qp *qp = scene_qp(pair);
	struct roce packet = peer_packet(qp, CNP, 0, 0, CNP_LEN);
	uint8_t frame[FRAME_ROOM];

	seed_busy(pair);
	COMMAND(MODERATE_CQ, cmd_moderate_cq, qp->send_cq->id, 100, 1000);
	COMMAND(MODERATE_CQ, cmd_moderate_cq, qp->recv_cq->id, 100, 1000);
	seed_step(step_poll, pair, NULL, 0);
	seed_busy(pair);
	seed_step(step_run, 20, NULL, 0);
	packet.opcode = CNP;
	seed_step(step_frame, pair, frame, frame_build(&packet, frame));
	seed_busy(pair);
	COMMAND(DESTROY_QP, cmd_object, .id = qp->qpn);
	COMMAND(DESTROY_CQ, cmd_object, .id = qp->send_cq->id);
	COMMAND(DESTROY_CQ, cmd_object, .id = qp->recv_cq->id);
	seed_wait_and_end(pair);
}

static void seed_tables(void)
{
	struct rnic_cmd_create_mr region = arena_region(NEW_ID << RNIC_KEY_INDEX_SHIFT);
	struct rnic_cmd_group group = { .qpn = scene_qp(PAIR_UD)->qpn };

	memcpy(group.gid, scene_group_gid, sizeof(group.gid));
	seed_busy(PAIR_UD);
	seed_command(RNIC_CMD_DETACH_GROUP, &group, sizeof(group));
	seed_command(RNIC_CMD_ATTACH_GROUP, &group, sizeof(group));
	seed_command(RNIC_CMD_CREATE_MR, &region, sizeof(region));
	COMMAND(SET_GID, cmd_set_gid, .index = GID_IPV4, .entry = far->gids[GID_IPV4]);
	COMMAND(QUERY_GID, cmd_object, .id = GID_IPV4);
	seed_step(step_restart, 1, NULL, 0);
	COMMAND(QUERY_DEVICE, cmd_object, .id = 0);
	seed_end();

	seed_traffic(PAIR_PRIVILEGED, RNIC_WQE_REG_MR, 1);
	seed_traffic(PAIR_PRIVILEGED, RNIC_WQE_BIND_MW, 1);
	for (int i = 0; i < 2; i++) {
		struct send_entry entry = drv_register(scene_key(KEY_FAST), scene_qp(PAIR_RC)->mr);

		entry.wqe.reg.pages = region.pages;
		SEED(step_request, PAIR_PRIVILEGED | SCENE_SECOND, work, RNIC_WQE_READ, .len = 3000,
		     .remote_key = 1 + KEY_FAST);
		seed_traffic(PAIR_PRIVILEGED, RNIC_WQE_LOCAL_INV, 1);
		seed_step(step_send_entry, PAIR_PRIVILEGED, &entry, sizeof(entry.wqe));
	}
	seed_wait_and_end(PAIR_PRIVILEGED);
}

static void seed_ethernet(unsigned int form)
{
	const uint64_t frame_bus = arena_bus + RNIC_PAGE_SIZE;
	uint8_t frame[FRAME_ROOM];
	size_t len = ethernet_frame(frame, form, 200);
	struct rnic_tx_desc descs[] = {
		{ frame_bus, 100, RNIC_TX_CSUM | RNIC_TX_VLAN, 34, 16, DRV_VLAN, .priority = form },
		{ .addr = frame_bus + 100, .length = len - 100, .flags = RNIC_TX_LAST },
	};

	seed_step(step_store, 1, frame, len);
	seed_step(step_transmit, 0, descs, sizeof(descs));
	descs[0].flags |= RNIC_TX_TSO;
	descs[0].csum_start = 14 + (form & 1 ? 4 : 0) + (form & 2 ? 40 : 20);
	descs[0].mss = 64;
	seed_step(step_transmit, 0, descs, sizeof(descs));
	seed_step(step_frame, FRAME_AS_IT_IS, frame, len);
	seed_step(step_run, 0, NULL, 0);
	COMMAND(DESTROY_ETH, cmd_object, .id = form % 2);
	COMMAND(CREATE_ETH, cmd_create_eth, form % 2, .direction = RNIC_ETH_RX,
		.ring = arena_ring(2, RNIC_ETH_LOG_STRIDE));
	seed_wait_and_end(PAIR_RC);
}

static void seed_congestion(void)
{
	struct roce packet = peer_packet(scene_qp(PAIR_RC), CNP, 0, 0, CNP_LEN);
	uint8_t frame[FRAME_ROOM];

	seed_busy(PAIR_RC);
	seed_register(RNIC_REG_PAUSE, RNIC_PAUSE_PFC_MASK);
	seed_register(RNIC_REG_BUFFER_XON(0), 100);
	seed_register(RNIC_REG_BUFFER_XOFF(0), 1000);
	seed_register(RNIC_REG_STORM_TIMEOUT, 1);
	seed_register(RNIC_REG_CLASS_MAX_RATE(0), 100000);
	seed_register(RNIC_REG_CLASS_SHARE(0), RNIC_SHARE_ETS | 100);
	seed_register(RNIC_REG_CC(RNIC_CC_INCREASE_BYTES), RNIC_CC_MIN_BYTES);
	seed_register(RNIC_REG_DCB_COMMIT, 1);
	seed_step(step_frame, PAIR_RC, frame, frame_build(&packet, frame));
	pause_frame_fill(frame, far, 1, 1, 1000);
	seed_step(step_frame, PAIR_RC, frame, PAUSE_FRAME_SIZE);
	SEED(step_receive_rate, 0, receive_rate, 1);
	seed_busy(PAIR_RC);
	seed_wait_and_end(PAIR_RC);
}

static void seed_faults(void)
{
	static const char *const faults[] = {
		"link down", "link up", "module out", "module in", "module dim 2 -11",
		"module temperature 90", "receiver stall", "receiver slow 10", "receiver resume",
		"commands hang", "commands refuse nth=2 count=1", "garbage registers",
		"garbage commands", "garbage events", "garbage completions", "garbage ethernet",
		"garbage ones", "fatal", "drop nth=2 opcode=read-response", "mark count=9 qp=0x100",
		"corrupt opcode=17 direction=rx", "link flap 2ms count=3 every=5 ms", "delay 50us",
		"loss 10% direction=rx seed=1", "qp 0x100 error", "clear",
	};
	static const uint8_t pages[4] = { 0, 1, 2, 0x11 };

	for (size_t i = 0; i < COUNT_OF(faults); i++) {
		seed_busy(PAIR_RC);
		seed_step(step_inject, 0, faults[i], strlen(faults[i]));
		COMMAND(READ_MODULE, cmd_read_module, i % 2, .page = i % 2 ? pages[i / 2 % 4] : 0);
		seed_register(RNIC_REG_PORT_FORCED_SPEED, i % 3 * 25000);
		seed_busy(PAIR_RC);
		seed_wait_and_end(PAIR_RC);
	}
}

/* One for the first of each run of registers that holds a value, whatever is added later. */
static void seed_registers(void)
{
	uint32_t before = 0;

	for (uint32_t reg = 0; reg <= RNIC_REG_COUNTER(0); reg += sizeof(reg)) {
		uint32_t value = host_read(&near->host, reg);

		if ((value && value != before) || reg % 0x800 == 0 || reg < 0x20) {
			seed_busy(PAIR_RC);
			seed_register(reg, value + 1);
			seed_register(RNIC_REG_DCB_COMMIT, 1);
			seed_wait_and_end(PAIR_RC);
		}
		before = value;
	}
}

static void write_seeds(void)
{
	for (unsigned int type = RNIC_QP_RC; type <= RNIC_QP_UC; type++)
		seed_life(type);
	for (enum scene_pair pair = PAIR_RC; pair < SCENE_PAIRS; pair++) {
		seed_changes(pair);
		seed_timers(pair);
	}
	for (unsigned int form = 0; form < ETHERNET_FORMS; form++)
		seed_ethernet(form);
	seed_tables();
	seed_congestion();
	seed_faults();
	seed_registers();
}

static step_fn *const kinds[] = {
	step_command, step_register, step_restart, step_store, step_bus_fault, step_line,
	step_inject, step_transmit, step_doorbell, step_frame, step_send_entry, step_run,
	step_wait, step_request, step_receive, step_poll, step_cable, step_receive_rate,
	step_reload,
};

/* The tables of objects may grow to their limits. */
const struct fuzz_target fuzz_target = {
	start, kinds, COUNT_OF(kinds), scene_finish, write_seeds, .max_growth = 16 << 20,
};
