// SPDX-License-Identifier: GPL-2.0-only
/* Address vectors and handles. None of this sleeps, unless for user space. */

#include "rdma.h"

#define RNIC_MAX_SL	15

/* The core has checked that there is a GRH and a source GID, and has found the MAC. */
int rnic_av_from_attr(const struct rnic_dev *dev, struct rnic_av *av,
		      const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	u8 rate = rdma_ah_get_static_rate(attr);

	if (rdma_ah_get_sl(attr) > RNIC_MAX_SL ||
	    (rate && (rate < RNIC_MIN_STATIC_RATE || rate > RNIC_MAX_STATIC_RATE)))
		return -EINVAL;
	if (rate && !(dev->limits.caps & RNIC_CAP_STATIC_RATE))
		return -EOPNOTSUPP;

	*av = (struct rnic_av) {
		.sgid_index = cpu_to_le16(grh->sgid_attr->index),
		/* UCX sets all 32 bits, and other drivers let it. */
		.flow_label = cpu_to_le32(grh->flow_label & RNIC_FLOW_LABEL_MASK),
		.traffic_class = grh->traffic_class,
		.hop_limit = grh->hop_limit,
		.sl = rdma_ah_get_sl(attr),
		.static_rate = rate,
	};
	memcpy(av->dgid, grh->dgid.raw, sizeof(av->dgid));
	memcpy(av->dmac, attr->roce.dmac, sizeof(av->dmac));
	return 0;
}

void rnic_av_to_attr(const struct rnic_av *av, struct rdma_ah_attr *attr)
{
	attr->type = RDMA_AH_ATTR_TYPE_ROCE;
	rdma_ah_set_port_num(attr, RNIC_PORT_NUM);
	rdma_ah_set_sl(attr, av->sl);
	rdma_ah_set_static_rate(attr, av->static_rate);
	rdma_ah_set_grh(attr, NULL, le32_to_cpu(av->flow_label), le16_to_cpu(av->sgid_index),
			av->hop_limit, av->traffic_class);
	memcpy(rdma_ah_retrieve_grh(attr)->dgid.raw, av->dgid, sizeof(av->dgid));
	memcpy(attr->roce.dmac, av->dmac, sizeof(av->dmac));
}

int rnic_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	struct rnic_ah *ah = to_rnic_ah(ibah);
	struct rnic_uverbs_create_ah_resp resp;
	int err;

	err = rnic_udata_empty(udata);
	if (err)
		return err;

	err = rnic_av_from_attr(to_rnic_dev(ibah->device), &ah->av, init->ah_attr);
	if (err || !udata)
		return err;

	resp.av = ah->av;
	return rnic_udata_write(udata, &resp, sizeof(resp));
}

int rnic_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	memset(attr, 0, sizeof(*attr));
	rnic_av_to_attr(&to_rnic_ah(ibah)->av, attr);
	return 0;
}

int rnic_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}
