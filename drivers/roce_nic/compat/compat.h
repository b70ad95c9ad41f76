/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that differs among the kernels that the driver builds for. What a kernel
 * lacks is filled in under its newer name. Where the form of an operation
 * differs, an rnic_op_*() takes the kernel's and calls the driver's. An
 * RNIC_OPS_* is the entries in a table for operations that not all kernels have.
 *
 * Each HAVE_* is the answer to a probe in probes.in. Include this file last.
 */
#ifndef RNIC_COMPAT_H
#define RNIC_COMPAT_H

#include <linux/aer.h>
#include <linux/mm.h>
#include <net/devlink.h>
#include <net/netdev_queues.h>
#include <rdma/ib_umem.h>

#include "probed.h"

#if HAVE_LINUX_UNALIGNED_H
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#if HAVE_PAGE_POOL_HELPERS_H
#include <net/page_pool/helpers.h>
#else
#include <net/page_pool.h>
#endif

#if HAVE_RDMA_ITER_H
#include <rdma/iter.h>
#endif

#include "../eth/eth.h"
#include "../rdma/mr.h"
#include "../rdma/qp.h"

/* PCI and memory */

#if HAVE_PCI_ENABLE_ERROR_REPORTING
static inline void rnic_disable_error_reporting(void *pdev)
{
	pci_disable_pcie_error_reporting(pdev);
}

/* This fails where the firmware keeps AER to itself, which is no reason to refuse the card. */
static inline int rnic_enable_error_reporting(struct pci_dev *pdev)
{
	if (pci_enable_pcie_error_reporting(pdev))
		return 0;
	return devm_add_action_or_reset(&pdev->dev, rnic_disable_error_reporting, pdev);
}
#else
static inline int rnic_enable_error_reporting(struct pci_dev *pdev)
{
	return 0;
}
#endif

#if !HAVE_VM_FLAGS_MOD
static inline void vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

/* netlink and devlink */

/* Such an extack has no room for a message that is not a constant. */
#ifndef NL_SET_ERR_MSG_FMT
#define NL_SET_ERR_MSG_FMT(extack, fmt, ...) do {				\
	pr_err(RNIC_DRIVER_NAME ": " fmt "\n", ##__VA_ARGS__);			\
	NL_SET_ERR_MSG_MOD(extack, "the reason is in the kernel's log");	\
} while (0)
#define NL_SET_ERR_MSG_FMT_MOD	NL_SET_ERR_MSG_FMT
#endif

/* There the plain one does not take the instance lock. */
#if !HAVE_DEVL_REPORTER_DESTROY
#define devl_health_reporter_destroy	devlink_health_reporter_destroy
#endif

#if !HAVE_DEVLINK_GRACE_IN_OPS
#define devlink_health_reporter_create(devlink, ops, priv) \
	devlink_health_reporter_create(devlink, ops, 0, priv)
#endif

static inline int rnic_op_info_get(struct devlink *devlink, struct devlink_info_req *req,
				   struct netlink_ext_ack *extack)
{
#if HAVE_DEVLINK_DRIVER_NAME_PUT
	int err = devlink_info_driver_name_put(req, RNIC_DRIVER_NAME);

	if (err)
		return err;
#endif
	return rnic_info_get(devlink_priv(devlink), req);
}

#if HAVE_DEVLINK_GET_EXTACK
static inline int rnic_op_cc_get(struct devlink *devlink, u32 id,
				 struct devlink_param_gset_ctx *ctx, struct netlink_ext_ack *extack)
#else
static inline int rnic_op_cc_get(struct devlink *devlink, u32 id,
				 struct devlink_param_gset_ctx *ctx)
#endif
{
	rnic_cc_get(devlink_priv(devlink), id, &ctx->val);
	return 0;
}

#if HAVE_DEVLINK_SET_EXTACK
static inline int rnic_op_cc_set(struct devlink *devlink, u32 id,
				 struct devlink_param_gset_ctx *ctx, struct netlink_ext_ack *extack)
{
	return rnic_cc_set(devlink_priv(devlink), id, &ctx->val, extack);
}
#else
static inline int rnic_op_cc_set(struct devlink *devlink, u32 id,
				 struct devlink_param_gset_ctx *ctx)
{
	return rnic_cc_set(devlink_priv(devlink), id, &ctx->val, NULL);
}
#endif

#if HAVE_DEVLINK_VALIDATE_POINTER
static inline int rnic_op_cc_validate(struct devlink *devlink, u32 id,
				      union devlink_param_value *value,
				      struct netlink_ext_ack *extack)
{
	return rnic_cc_validate(id, value->vu32, extack);
}
#else
static inline int rnic_op_cc_validate(struct devlink *devlink, u32 id,
				      union devlink_param_value value,
				      struct netlink_ext_ack *extack)
{
	return rnic_cc_validate(id, value.vu32, extack);
}
#endif

/* The netdev */

#if !HAVE_QUEUE_SET_NAPI
#define netif_napi_set_irq(...)		do { } while (0)
#define netif_queue_set_napi(dev, ...)	((void)(dev))
#endif

#ifndef netif_txq_completed_wake
#define netif_txq_completed_wake(txq, packets, bytes, room, enough) ({	\
	struct netdev_queue *__txq = (txq);				\
									\
	netdev_tx_completed_queue(__txq, packets, bytes);		\
	netif_txq_maybe_wake(__txq, room, enough);			\
})
#endif

#if HAVE_QUEUE_STATS
static inline void rnic_set_stat_ops(struct net_device *netdev, const struct netdev_stat_ops *ops)
{
	netdev->stat_ops = ops;
}
#else
struct netdev_queue_stats_rx {
	u64 packets, bytes, alloc_fail;
};

struct netdev_queue_stats_tx {
	u64 packets, bytes, hw_gso_packets;
};

struct netdev_stat_ops {
	void *get_queue_stats_rx, *get_queue_stats_tx, *get_base_stats;
};

static inline void rnic_set_stat_ops(struct net_device *netdev, const struct netdev_stat_ops *ops)
{
}
#endif

static inline void rnic_set_pool_owner(struct page_pool_params *params, struct napi_struct *napi)
{
#if HAVE_PAGE_POOL_NETDEV
	params->napi = napi;
	params->netdev = napi->dev;
#endif
}

#if !HAVE_PAGE_POOL_SYNC_FOR_CPU
static inline void page_pool_dma_sync_for_cpu(struct page_pool *pool, struct page *page, u32 offset,
					      u32 size)
{
	dma_sync_single_range_for_cpu(pool->p.dev, page_pool_get_dma_addr(page),
				      pool->p.offset + offset, size, pool->p.dma_dir);
}
#endif

#ifndef DCB_APP_SEL_PCP
#define DCB_APP_SEL_PCP	255
#endif

#if HAVE_DCB_APPTRUST
#define RNIC_OPS_APPTRUST(get, set)	.dcbnl_getapptrust = (get), .dcbnl_setapptrust = (set),
#else
#define RNIC_OPS_APPTRUST(...)
#endif

#if HAVE_DCB_REWRITE
#define RNIC_OPS_REWRITE(set)		.dcbnl_setrewr = (set),
#else
#define RNIC_OPS_REWRITE(...)
#endif

/* ethtool */

#ifdef SPEED_800000
#define RNIC_IF_800G_MODES(...)	__VA_ARGS__
#else
#define RNIC_IF_800G_MODES(...)
#define SPEED_800000		800000
#endif

#if !HAVE_ETHTOOL_PUTS
static inline void ethtool_puts(u8 **data, const char *text)
{
	strscpy(*data, text, ETH_GSTRING_LEN);
	*data += ETH_GSTRING_LEN;
}
#endif

#if HAVE_ETHTOOL_FEC_HISTOGRAM
static inline void rnic_op_get_fec_stats(struct net_device *netdev, struct ethtool_fec_stats *stats,
					 struct ethtool_fec_hist *histogram)
{
	rnic_get_fec_stats(netdev, stats);
}
#else
#define rnic_op_get_fec_stats	rnic_get_fec_stats
#endif

#if HAVE_ETHTOOL_LINK_EXT_STATS
static inline void rnic_op_get_link_ext_stats(struct net_device *netdev,
					      struct ethtool_link_ext_stats *stats)
{
	stats->link_down_events = rnic_read_counter(rnic_netdev_dev(netdev), RNIC_CNT_LINK_DOWN);
}

#define RNIC_OPS_LINK_EXT_STATS	.get_link_ext_stats = rnic_op_get_link_ext_stats,
#else
#define RNIC_OPS_LINK_EXT_STATS
#endif

#if HAVE_ETHTOOL_RXFH_PARAM
static inline int rnic_op_get_rxfh(struct net_device *netdev, struct ethtool_rxfh_param *param)
{
	return rnic_get_rxfh(netdev, param->indir, param->key, &param->hfunc);
}

static inline int rnic_op_set_rxfh(struct net_device *netdev, struct ethtool_rxfh_param *param,
				   struct netlink_ext_ack *extack)
{
	return rnic_set_rxfh(netdev, param->indir, param->key, param->hfunc, extack);
}
#else
#define rnic_op_get_rxfh	rnic_get_rxfh

static inline int rnic_op_set_rxfh(struct net_device *netdev, const u32 *indir, const u8 *key,
				   const u8 hfunc)
{
	return rnic_set_rxfh(netdev, indir, key, hfunc, NULL);
}
#endif

#if HAVE_ETHTOOL_RXFH_FIELDS
static inline int rnic_op_get_rxfh_fields(struct net_device *netdev,
					  struct ethtool_rxfh_fields *fields)
{
	fields->data = rnic_hash_fields(fields->flow_type);
	return 0;
}

#define RNIC_OPS_HASH_FIELDS	.get_rxfh_fields = rnic_op_get_rxfh_fields,
#else
#define RNIC_OPS_HASH_FIELDS
#endif

#if HAVE_ETHTOOL_RX_RING_COUNT
#define RNIC_OPS_RING_COUNT	.get_rx_ring_count = rnic_get_rx_ring_count,
#else
/* The hash's fields were the first to get an operation of their own. */
static inline int rnic_op_get_rxnfc(struct net_device *netdev, struct ethtool_rxnfc *request,
				    u32 *rules)
{
	switch (request->cmd) {
	case ETHTOOL_GRXRINGS:
		request->data = rnic_get_rx_ring_count(netdev);
		return 0;
	case ETHTOOL_GRXFH:
		request->data = rnic_hash_fields(request->flow_type);
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

#define RNIC_OPS_RING_COUNT	.get_rxnfc = rnic_op_get_rxnfc,
#endif

/* RDMA */

/* Such a core refuses the right to flush a region, and can name neither capability. */
#if !HAVE_IB_FLUSH
#define IB_DEVICE_FLUSH_GLOBAL	0
#define IB_DEVICE_ATOMIC_WRITE	0
#endif

#if !HAVE_IB_UMEM_GET_VA
#define ib_umem_get_va	ib_umem_get
#endif

#if HAVE_IB_COUNTER_PORT
static inline int rnic_op_counter_bind_qp(struct rdma_counter *counter, struct ib_qp *ibqp,
					  u32 port)
{
	return rnic_counter_bind_qp(counter, ibqp);
}

static inline int rnic_op_counter_unbind_qp(struct ib_qp *ibqp, u32 port)
{
	return rnic_counter_unbind_qp(ibqp);
}
#else
#define rnic_op_counter_bind_qp		rnic_counter_bind_qp
#define rnic_op_counter_unbind_qp	rnic_counter_unbind_qp
#endif

/* A core that has this operation requires it, and takes the size of a counter from the driver. */
static inline void rnic_op_counter_init(struct rdma_counter *counter)
{
}

#if HAVE_IB_CREATE_CQ_BUNDLE
static inline int rnic_op_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
				    struct uverbs_attr_bundle *attrs)
{
	return rnic_create_cq(ibcq, attr, attrs ? &attrs->driver_udata : NULL);
}
#else
#define rnic_op_create_cq	rnic_create_cq
#endif

/* Without pre_destroy_cq, a late event can start the poller that the core has just stopped. */
static inline void rnic_stop_cq_poller(struct ib_cq *ibcq)
{
	if (!HAVE_IB_PRE_DESTROY_CQ &&
	    (ibcq->poll_ctx == IB_POLL_WORKQUEUE || ibcq->poll_ctx == IB_POLL_UNBOUND_WORKQUEUE))
		cancel_work_sync(&ibcq->work);
}

/* A core that does not share ib_device_get_netdev() has an SMC that calls this instead. */
static inline struct net_device *rnic_op_get_netdev(struct ib_device *ibdev, u32 port)
{
	struct net_device *netdev = to_rnic_rdma(ibdev)->netdev;

	dev_hold(netdev);
	return netdev;
}

/* No process can have a DMA handle to pass, as the driver allocates none. */
#if HAVE_IB_DMAH
static inline struct ib_mr *rnic_op_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova,
						int access, struct ib_dmah *dmah,
						struct ib_udata *udata)
{
	return rnic_reg_user_mr(ibpd, start, length, iova, access, udata);
}
#else
#define rnic_op_reg_user_mr	rnic_reg_user_mr
#endif

static inline struct ib_mr *rnic_op_reg_dmabuf_mr(struct ib_pd *ibpd, u64 offset, u64 length,
						  u64 iova, int fd, int access,
#if HAVE_IB_DMAH
						  struct ib_dmah *dmah,
#endif
#if HAVE_IB_DMABUF_UDATA
						  struct ib_udata *udata)
#else
						  struct uverbs_attr_bundle *attrs)
#endif
{
	return rnic_reg_dmabuf_mr(ibpd, offset, length, iova, fd, access);
}

/*
 * Keeps the core from announcing each change of the port a second time. The
 * driver cannot leave that to it, as it passes over a port in a bond.
 */
static inline void rnic_op_report_port_event(struct ib_device *ibdev, struct net_device *netdev,
					     unsigned long event)
{
}

static inline int rnic_op_resize_user_cq(struct ib_cq *ibcq, unsigned int entries,
					 struct ib_udata *udata)
{
	return rnic_resize_cq(ibcq, min_t(unsigned int, entries, INT_MAX), udata);
}

static inline void rnic_set_optional_ops(struct ib_device *ibdev)
{
	static const struct ib_device_ops ops = {
#if HAVE_IB_COUNTER_INIT
		.counter_init		= rnic_op_counter_init,
		.size_rdma_counter	= sizeof(struct rdma_counter),
#endif
#if !HAVE_IB_GET_NETDEV
		.get_netdev		= rnic_op_get_netdev,
#endif
#if HAVE_IB_PRE_DESTROY_CQ
		.pre_destroy_cq		= rnic_pre_destroy_cq,
#endif
#if HAVE_IB_REPORT_PORT_EVENT
		.report_port_event	= rnic_op_report_port_event,
#endif
#if HAVE_IB_RESIZE_USER_CQ
		.resize_user_cq		= rnic_op_resize_user_cq,
#else
		.resize_cq		= rnic_resize_cq,
#endif
	};

	ib_set_device_ops(ibdev, &ops);
}

#endif /* RNIC_COMPAT_H */
