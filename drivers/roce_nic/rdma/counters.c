// SPDX-License-Identifier: GPL-2.0-only
/* The RoCE counters. Those that mlx5 also has bear its names, which tools know. */

#include "qp.h"

#define RNIC_STAT(label, counter) { .name = (label), .priv = (void *)(counter) }

/* Keep those of like numbers together: a counter set is read a run at a time. */
static const struct rdma_stat_desc rnic_stats[] = {
	RNIC_STAT("roce_rx_packets",			RNIC_CNT_ROCE_RX_PACKETS),
	RNIC_STAT("roce_rx_bytes",			RNIC_CNT_ROCE_RX_BYTES),
	RNIC_STAT("roce_tx_packets",			RNIC_CNT_ROCE_TX_PACKETS),
	RNIC_STAT("roce_tx_bytes",			RNIC_CNT_ROCE_TX_BYTES),
	RNIC_STAT("rx_icrc_encapsulated",		RNIC_CNT_RX_BAD_ICRC),
	RNIC_STAT("rx_malformed",			RNIC_CNT_RX_MALFORMED),
	RNIC_STAT("rx_bad_pkey",			RNIC_CNT_RX_BAD_PKEY),
	RNIC_STAT("rx_bad_qkey",			RNIC_CNT_RX_BAD_QKEY),
	RNIC_STAT("rx_bad_qp",				RNIC_CNT_RX_BAD_QP),
	RNIC_STAT("tx_no_path",				RNIC_CNT_TX_NO_PATH),
	RNIC_STAT("bad_doorbell",			RNIC_CNT_BAD_DOORBELL),
	RNIC_STAT("np_ecn_marked_roce_packets",		RNIC_CNT_ECN_MARKED),
	RNIC_STAT("np_cnp_sent",			RNIC_CNT_CNP_SENT),
	RNIC_STAT("rp_cnp_handled",			RNIC_CNT_CNP_HANDLED),
	RNIC_STAT("rp_cnp_ignored",			RNIC_CNT_CNP_IGNORED),
	RNIC_STAT("rx_write_requests",			RNIC_CNT_RX_WRITE_REQUESTS),
	RNIC_STAT("rx_read_requests",			RNIC_CNT_RX_READ_REQUESTS),
	RNIC_STAT("rx_atomic_requests",			RNIC_CNT_RX_ATOMIC_REQUESTS),
	RNIC_STAT("out_of_buffer",			RNIC_CNT_OUT_OF_BUFFER),
	RNIC_STAT("out_of_sequence",			RNIC_CNT_OUT_OF_SEQUENCE),
	RNIC_STAT("duplicate_request",			RNIC_CNT_DUPLICATE_REQUEST),
	RNIC_STAT("resp_local_length_error",		RNIC_CNT_RESP_LOCAL_LENGTH),
	RNIC_STAT("resp_invalid_request",		RNIC_CNT_RESP_INVALID_REQUEST),
	RNIC_STAT("resp_remote_access_errors",		RNIC_CNT_RESP_REMOTE_ACCESS),
	RNIC_STAT("resp_cqe_error",			RNIC_CNT_RESP_CQE_ERROR),
	RNIC_STAT("resp_cqe_flush_error",		RNIC_CNT_RESP_CQE_FLUSH),
	RNIC_STAT("packet_seq_err",			RNIC_CNT_PACKET_SEQ_ERR),
	RNIC_STAT("implied_nak_seq_err",		RNIC_CNT_IMPLIED_NAK),
	RNIC_STAT("local_ack_timeout_err",		RNIC_CNT_ACK_TIMEOUT),
	RNIC_STAT("rnr_nak_retry_err",			RNIC_CNT_RNR_NAK),
	RNIC_STAT("retransmitted",			RNIC_CNT_RETRANSMITTED),
	RNIC_STAT("req_remote_invalid_request",		RNIC_CNT_REQ_INVALID_REQUEST),
	RNIC_STAT("req_remote_access_errors",		RNIC_CNT_REQ_REMOTE_ACCESS),
	RNIC_STAT("req_transport_retries_exceeded",	RNIC_CNT_REQ_RETRY_EXCEEDED),
	RNIC_STAT("req_rnr_retries_exceeded",		RNIC_CNT_REQ_RNR_RETRY_EXCEEDED),
	RNIC_STAT("req_cqe_error",			RNIC_CNT_REQ_CQE_ERROR),
	RNIC_STAT("req_cqe_flush_error",		RNIC_CNT_REQ_CQE_FLUSH),
	RNIC_STAT("cq_overflow",			RNIC_CNT_CQ_OVERFLOW),
};

static enum rnic_counter rnic_stat_counter(size_t index)
{
	return (uintptr_t)rnic_stats[index].priv;
}

struct rdma_hw_stats *rnic_alloc_hw_port_stats(struct ib_device *ibdev, u32 port)
{
	/* Reading is cheap, so the core need not cache. */
	return rdma_alloc_hw_stats_struct(rnic_stats, ARRAY_SIZE(rnic_stats), 0);
}

/* These leave out the QPs that have a counter set. The core adds the sets. */
int rnic_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index)
{
	struct rnic_dev *dev = to_rnic_dev(ibdev);

	for (size_t i = 0; i < ARRAY_SIZE(rnic_stats); i++)
		stats->value[i] = rnic_read_counter(dev, rnic_stat_counter(i));
	return ARRAY_SIZE(rnic_stats);
}

struct rdma_hw_stats *rnic_counter_alloc_stats(struct rdma_counter *counter)
{
	return rnic_alloc_hw_port_stats(counter->device, counter->port);
}

/* An id is 0 until the first QP is bound, so it is one more than the number of the set. */
static u32 rnic_counter_set(const struct rdma_counter *counter)
{
	return counter->id - 1;
}

static int rnic_counter_create(struct rdma_counter *counter)
{
	struct rnic_rdma *rdma = to_rnic_rdma(counter->device);
	struct rnic_cmd_object cmd = {};
	int id, err;

	id = ida_alloc_range(&rdma->counter_sets, 1, rdma->dev->limits.max_counter_sets,
			     GFP_KERNEL);
	if (id < 0)
		return id;

	counter->id = id;
	cmd.id = cpu_to_le32(rnic_counter_set(counter));
	err = rnic_cmd_write(rdma->dev, RNIC_CMD_CREATE_COUNTERS, &cmd, sizeof(cmd));
	if (err)
		ida_free(&rdma->counter_sets, id);
	return err;
}

int rnic_counter_dealloc(struct rdma_counter *counter)
{
	struct rnic_cmd_object cmd = { .id = cpu_to_le32(rnic_counter_set(counter)) };
	struct rnic_rdma *rdma = to_rnic_rdma(counter->device);
	int err;

	/* A set holds no host memory, so one that the device keeps costs only its number. */
	err = rnic_cmd_write(rdma->dev, RNIC_CMD_DESTROY_COUNTERS, &cmd, sizeof(cmd));
	if (!err)
		ida_free(&rdma->counter_sets, counter->id);
	return err;
}

static int rnic_bind_counter_set(struct ib_qp *ibqp, u32 set)
{
	struct rnic_cmd_bind_counters cmd = {
		.qpn = cpu_to_le32(to_rnic_qp(ibqp)->obj.id),
		.set = cpu_to_le32(set),
	};

	return rnic_cmd_write(to_rnic_dev(ibqp->device), RNIC_CMD_BIND_COUNTERS, &cmd, sizeof(cmd));
}

int rnic_counter_bind_qp(struct rdma_counter *counter, struct ib_qp *ibqp)
{
	bool first = !counter->id;
	int err;

	if (first) {
		err = rnic_counter_create(counter);
		if (err)
			return err;
	}

	err = rnic_bind_counter_set(ibqp, rnic_counter_set(counter));
	if (err) {
		/* The core frees a counter that never had a QP without a word. */
		if (first)
			rnic_counter_dealloc(counter);
		return err;
	}

	ibqp->counter = counter;
	return 0;
}

int rnic_counter_unbind_qp(struct ib_qp *ibqp)
{
	int err = rnic_bind_counter_set(ibqp, RNIC_NO_COUNTER_SET);

	if (err && !rnic_halted(to_rnic_dev(ibqp->device)))
		return err;

	ibqp->counter = NULL;
	return 0;
}

/* On a halted device, the values stay as they were last read. */
int rnic_counter_update_stats(struct rdma_counter *counter)
{
	struct rnic_cmd_query_counters cmd = { .set = cpu_to_le32(rnic_counter_set(counter)) };
	struct rnic_dev *dev = to_rnic_dev(counter->device);
	struct rnic_counter_values run;
	u32 first = RNIC_COUNTERS;

	for (size_t i = 0; i < ARRAY_SIZE(rnic_stats); i++) {
		u32 wanted = rnic_stat_counter(i);

		if (!in_range(wanted, first, (u32)RNIC_COUNTERS_A_QUERY)) {
			int err;

			first = wanted;
			cmd.first = cpu_to_le32(first);
			err = rnic_cmd(dev, RNIC_CMD_QUERY_COUNTERS, &cmd, sizeof(cmd), &run,
				       sizeof(run));
			if (err)
				return rnic_halted(dev) ? 0 : err;
		}
		counter->stats->value[i] = le64_to_cpu(run.values[wanted - first]);
	}
	return 0;
}
