// SPDX-License-Identifier: GPL-2.0-only
/* The tracepoints, and the names that they record in place of numbers. */

#define CREATE_TRACE_POINTS
#include "trace.h"

#define RNIC_NAME(prefix, name)	{ prefix##name, #name }

static const struct trace_print_flags rnic_cmd_names[] = {
	RNIC_NAME(RNIC_CMD_, QUERY_DEVICE),
	RNIC_NAME(RNIC_CMD_, READ_MODULE),
	RNIC_NAME(RNIC_CMD_, CREATE_EQ),
	RNIC_NAME(RNIC_CMD_, DESTROY_EQ),
	RNIC_NAME(RNIC_CMD_, CREATE_ETH),
	RNIC_NAME(RNIC_CMD_, DESTROY_ETH),
	RNIC_NAME(RNIC_CMD_, SET_GID),
	RNIC_NAME(RNIC_CMD_, QUERY_GID),
	RNIC_NAME(RNIC_CMD_, CREATE_MR),
	RNIC_NAME(RNIC_CMD_, DESTROY_MR),
	RNIC_NAME(RNIC_CMD_, MODIFY_MR),
	RNIC_NAME(RNIC_CMD_, CREATE_CQ),
	RNIC_NAME(RNIC_CMD_, DESTROY_CQ),
	RNIC_NAME(RNIC_CMD_, RESIZE_CQ),
	RNIC_NAME(RNIC_CMD_, MODERATE_CQ),
	RNIC_NAME(RNIC_CMD_, CREATE_QP),
	RNIC_NAME(RNIC_CMD_, DESTROY_QP),
	RNIC_NAME(RNIC_CMD_, MODIFY_QP),
	RNIC_NAME(RNIC_CMD_, QUERY_QP),
	RNIC_NAME(RNIC_CMD_, DUMP_QP),
	RNIC_NAME(RNIC_CMD_, CREATE_SRQ),
	RNIC_NAME(RNIC_CMD_, DESTROY_SRQ),
	RNIC_NAME(RNIC_CMD_, RESIZE_SRQ),
	RNIC_NAME(RNIC_CMD_, ARM_SRQ),
	RNIC_NAME(RNIC_CMD_, QUERY_SRQ),
	RNIC_NAME(RNIC_CMD_, ATTACH_GROUP),
	RNIC_NAME(RNIC_CMD_, DETACH_GROUP),
	RNIC_NAME(RNIC_CMD_, CREATE_COUNTERS),
	RNIC_NAME(RNIC_CMD_, DESTROY_COUNTERS),
	RNIC_NAME(RNIC_CMD_, BIND_COUNTERS),
	RNIC_NAME(RNIC_CMD_, QUERY_COUNTERS),
	{ }
};

static const struct trace_print_flags rnic_event_names[] = {
	RNIC_NAME(RNIC_EVENT_, COMPLETION),
	RNIC_NAME(RNIC_EVENT_, CQ_ERROR),
	RNIC_NAME(RNIC_EVENT_, QP_FATAL),
	RNIC_NAME(RNIC_EVENT_, QP_REQUEST_ERROR),
	RNIC_NAME(RNIC_EVENT_, QP_ACCESS_ERROR),
	RNIC_NAME(RNIC_EVENT_, QP_ESTABLISHED),
	RNIC_NAME(RNIC_EVENT_, PORT_CHANGE),
	RNIC_NAME(RNIC_EVENT_, QP_DRAINED),
	RNIC_NAME(RNIC_EVENT_, QP_LAST_WQE),
	RNIC_NAME(RNIC_EVENT_, SRQ_LIMIT),
	{ }
};

static const struct trace_print_flags rnic_qp_state_names[] = {
	RNIC_NAME(RNIC_QPS_, RESET),
	RNIC_NAME(RNIC_QPS_, INIT),
	RNIC_NAME(RNIC_QPS_, RTR),
	RNIC_NAME(RNIC_QPS_, RTS),
	RNIC_NAME(RNIC_QPS_, SQD),
	RNIC_NAME(RNIC_QPS_, SQE),
	RNIC_NAME(RNIC_QPS_, ERR),
	{ }
};

static const struct trace_print_flags rnic_wr_names[] = {
	RNIC_NAME(IB_WR_, SEND),
	RNIC_NAME(IB_WR_, SEND_WITH_IMM),
	RNIC_NAME(IB_WR_, SEND_WITH_INV),
	RNIC_NAME(IB_WR_, RDMA_WRITE),
	RNIC_NAME(IB_WR_, RDMA_WRITE_WITH_IMM),
	RNIC_NAME(IB_WR_, RDMA_READ),
	RNIC_NAME(IB_WR_, ATOMIC_CMP_AND_SWP),
	RNIC_NAME(IB_WR_, ATOMIC_FETCH_AND_ADD),
	RNIC_NAME(IB_WR_, LOCAL_INV),
	RNIC_NAME(IB_WR_, REG_MR),
	{ }
};

static const char *rnic_name(const struct trace_print_flags *names, u32 value)
{
	while (names->name && names->mask != value)
		names++;
	return names->name ?: "unknown";
}

const char *rnic_cmd_name(u32 opcode)
{
	return rnic_name(rnic_cmd_names, opcode);
}

const char *rnic_event_name(u32 type)
{
	return rnic_name(rnic_event_names, type);
}

const char *rnic_qp_state_name(u32 state)
{
	return rnic_name(rnic_qp_state_names, state);
}

const char *rnic_wr_name(u32 opcode)
{
	return rnic_name(rnic_wr_names, opcode);
}
