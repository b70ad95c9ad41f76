// SPDX-License-Identifier: GPL-2.0-only
/* The performance management class, which the core asks for the port's standard counters. */

#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>

#include "rdma.h"

/* The standard counts data in words of four octets. */
static u64 rnic_words(struct rnic_rdma *rdma, enum rnic_counter bytes)
{
	return rnic_counter_total(rdma, bytes) / sizeof(u32);
}

static void rnic_pma_traffic(struct rnic_rdma *rdma, struct ib_pma_portcounters_ext *out)
{
	rnic_counter_sets_read(rdma);
	out->port_select = RNIC_PORT_NUM;
	out->port_xmit_data = cpu_to_be64(rnic_words(rdma, RNIC_CNT_ROCE_TX_BYTES));
	out->port_rcv_data = cpu_to_be64(rnic_words(rdma, RNIC_CNT_ROCE_RX_BYTES));
	out->port_xmit_packets = cpu_to_be64(rnic_counter_total(rdma, RNIC_CNT_ROCE_TX_PACKETS));
	out->port_rcv_packets = cpu_to_be64(rnic_counter_total(rdma, RNIC_CNT_ROCE_RX_PACKETS));
}

/* These narrow fields stop at their largest value. The core takes the traffic from the others. */
static void rnic_pma_errors(struct rnic_rdma *rdma, struct ib_pma_portcounters *out)
{
	struct rnic_dev *dev = rdma->dev;
	u64 symbols, downed, bad_pkeys, received, sent;

	rnic_counter_sets_read(rdma);
	symbols = rnic_read_counter(dev, RNIC_CNT_FEC_UNCORRECTABLE);
	downed = rnic_read_counter(dev, RNIC_CNT_LINK_DOWN);
	bad_pkeys = rnic_counter_total(rdma, RNIC_CNT_RX_BAD_PKEY);
	received = rnic_read_counter(dev, RNIC_CNT_RX_BAD_FCS) +
		   rnic_read_counter(dev, RNIC_CNT_RX_BAD_LENGTH) + rnic_buffer_discards(dev) +
		   rnic_counter_total(rdma, RNIC_CNT_RX_BAD_ICRC) +
		   rnic_counter_total(rdma, RNIC_CNT_RX_MALFORMED);
	sent = rnic_read_counter(dev, RNIC_CNT_TX_PORT_DOWN) +
	       rnic_counter_total(rdma, RNIC_CNT_TX_NO_PATH);

	out->port_select = RNIC_PORT_NUM;
	out->symbol_error_counter = cpu_to_be16(min_t(u64, symbols, U16_MAX));
	out->link_downed_counter = min_t(u64, downed, U8_MAX);
	out->port_rcv_errors = cpu_to_be16(min_t(u64, received, U16_MAX));
	out->port_xmit_discards = cpu_to_be16(min_t(u64, sent, U16_MAX));
	out->port_rcv_constraint_errors = min_t(u64, bad_pkeys, U8_MAX);
}

int rnic_process_mad(struct ib_device *ibdev, int flags, u32 port, const struct ib_wc *wc,
		     const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		     size_t *out_size, u16 *out_pkey_index)
{
	void *data = ((struct ib_pma_mad *)out)->data;
	struct ib_class_port_info *info = data;

	/* What came from the wire has a completion, and goes on to the core's own agents. */
	if (wc || in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    in->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MAD_RESULT_SUCCESS;

	*out = (struct ib_mad) { .mad_hdr = in->mad_hdr };
	out->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;

	if (in->mad_hdr.attr_id == IB_PMA_CLASS_PORT_INFO) {
		info->base_version = IB_MGMT_BASE_VERSION;
		info->class_version = in->mad_hdr.class_version;
		/* The device does not count unicast and multicast packets apart. */
		info->capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH_NOIETF;
	} else if (in->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS_EXT) {
		rnic_pma_traffic(to_rnic_rdma(ibdev), data);
	} else if (in->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS) {
		rnic_pma_errors(to_rnic_rdma(ibdev), data);
	} else {
		return IB_MAD_RESULT_SUCCESS;
	}
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}
