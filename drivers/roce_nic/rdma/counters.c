// SPDX-License-Identifier: GPL-2.0-only
/* The RoCE counters. Those that mlx5 also has bear its names, which tools know. */

#include "rdma.h"

#define RNIC_STAT(label, counter) { .name = (label), .priv = (void *)(counter) }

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

struct rdma_hw_stats *rnic_alloc_hw_port_stats(struct ib_device *ibdev, u32 port)
{
	/* Reading is cheap, so the core need not cache. */
	return rdma_alloc_hw_stats_struct(rnic_stats, ARRAY_SIZE(rnic_stats), 0);
}

int rnic_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index)
{
	struct rnic_dev *dev = to_rnic_dev(ibdev);

	for (size_t i = 0; i < ARRAY_SIZE(rnic_stats); i++)
		stats->value[i] = rnic_read_counter(dev, (uintptr_t)rnic_stats[i].priv);
	return ARRAY_SIZE(rnic_stats);
}
