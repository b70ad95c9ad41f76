/* SPDX-License-Identifier: GPL-2.0-only */
/* The RDMA half of the driver. */
#ifndef RNIC_RDMA_H
#define RNIC_RDMA_H

#include <linux/idr.h>
#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>
#include <rdma/roce_nic-abi.h>
#include <rdma/uverbs_ioctl.h>

#include "../core/device.h"
#include "table.h"

#define RNIC_PORT_NUM	1

/* The queue for one of the ib_device's completion vectors. */
struct rnic_comp_eq {
	struct rnic_eq eq;
	struct rnic_rdma *rdma;
};

/* Device memory, in host pages. */
struct rnic_memory {
	struct mutex lock;	/* guards @used */
	unsigned long *used;
	u32 pages;
};

struct rnic_rdma {
	struct ib_device ibdev;
	struct rnic_dev *dev;
	struct net_device *netdev;

	struct rnic_table qps;
	struct rnic_table cqs;
	struct rnic_table srqs;
	struct rnic_table mrs;		/* and windows */
	struct ida pds;
	struct ida xrcds;
	struct ida contexts;
	struct ida counter_sets;
	struct rnic_memory memory;
	struct page *status_page;	/* holds a struct rnic_uverbs_status */

	struct rnic_comp_eq *comp_eqs;
	struct notifier_block events;

	struct notifier_block netdev_events;
	struct netdev_net_notifier netdev_notifier;
	enum ib_port_state announced_state;	/* under RTNL */
};

/* Holds part of the doorbell BAR for as long as it is mapped, which may be past its owner. */
struct rnic_mapping {
	struct rdma_user_mmap_entry entry;
	struct rnic_rdma *rdma;
	u32 bar_offset;
	u32 length;
	void (*release)(const struct rnic_mapping *mapping);
	struct page *page;	/* if set, this is mapped instead, read-only */
};

struct rnic_context {
	struct ib_ucontext ibcontext;
	struct rnic_mapping *doorbell;
	struct rnic_mapping *status;
};

struct rnic_pd {
	struct ib_pd ibpd;
	u32 pdn;
};

struct rnic_xrcd {
	struct ib_xrcd ibxrcd;
	u32 xrcdn;
};

/* Pages that the driver, and not the core, has counted against a process's memlock limit. */
struct rnic_charge {
	struct mm_struct *mm;
	unsigned long pages;
};

/* Needs no command, as each UD entry carries a copy. */
struct rnic_ah {
	struct ib_ah ibah;
	struct rnic_av av;
};

/* Pinned user memory, and the device's way to it. */
struct rnic_user_buf {
	struct ib_umem *umem;
	struct rnic_page_table table;
	struct rnic_charge charge;	/* for a dma-buf */
};

static inline struct rnic_rdma *to_rnic_rdma(struct ib_device *ibdev)
{
	return container_of(ibdev, struct rnic_rdma, ibdev);
}

static inline struct rnic_dev *to_rnic_dev(struct ib_device *ibdev)
{
	return to_rnic_rdma(ibdev)->dev;
}

static inline struct rnic_pd *to_rnic_pd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct rnic_pd, ibpd);
}

static inline struct rnic_xrcd *to_rnic_xrcd(struct ib_xrcd *ibxrcd)
{
	return container_of(ibxrcd, struct rnic_xrcd, ibxrcd);
}

static inline struct rnic_ah *to_rnic_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct rnic_ah, ibah);
}

static inline u32 rnic_comp_eqn(u32 comp_vector)
{
	return RNIC_ASYNC_EQN + 1 + comp_vector;
}

/* Ordered after earlier writes to memory. */
static inline void rnic_ring_doorbell(const struct rnic_dev *dev, u32 offset, u64 value)
{
	writeq(value, dev->doorbells + offset);
}

/* ah.c */
int rnic_av_from_attr(const struct rnic_dev *dev, struct rnic_av *av,
		      const struct rdma_ah_attr *attr);
void rnic_av_to_attr(const struct rnic_av *av, struct rdma_ah_attr *attr);
int rnic_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata);
int rnic_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr);
int rnic_destroy_ah(struct ib_ah *ibah, u32 flags);

/* comp_eq.c */
int rnic_comp_eqs_create(struct rnic_rdma *rdma);
void rnic_comp_eqs_destroy(struct rnic_rdma *rdma);

/* context.c */
extern const struct uapi_definition rnic_context_uapi[];
u32 rnic_doorbell_page(struct ib_udata *udata);
int rnic_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata);
int rnic_query_ucontext(struct ib_ucontext *ibcontext, struct uverbs_attr_bundle *attrs);
void rnic_dealloc_ucontext(struct ib_ucontext *ibcontext);
void rnic_disassociate_ucontext(struct ib_ucontext *ibcontext);
void rnic_tell_contexts_lost(struct rnic_rdma *rdma);

/* counters.c */
struct rdma_hw_stats *rnic_alloc_hw_port_stats(struct ib_device *ibdev, u32 port);
int rnic_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index);
struct rdma_hw_stats *rnic_counter_alloc_stats(struct rdma_counter *counter);
int rnic_counter_bind_qp(struct rdma_counter *counter, struct ib_qp *ibqp);
int rnic_counter_unbind_qp(struct ib_qp *ibqp);
int rnic_counter_update_stats(struct rdma_counter *counter);
int rnic_counter_dealloc(struct rdma_counter *counter);

/* device.c */
struct rnic_rdma *rnic_rdma_alloc(struct rnic_dev *dev);
void rnic_rdma_free(struct rnic_rdma *rdma);

/* domain.c */
int rnic_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int rnic_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int rnic_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);
int rnic_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);

/* event.c */
void rnic_comp_event(struct rnic_eq *eq, u8 type, u32 id);
int rnic_rdma_event(struct notifier_block *nb, unsigned long type, void *data);

/* gid.c */
int rnic_add_gid(const struct ib_gid_attr *attr, void **context);
int rnic_del_gid(const struct ib_gid_attr *attr, void **context);

/* mmap.c */
struct rnic_mapping *rnic_mapping_create(struct ib_ucontext *ibcontext, u32 bar_offset, u32 length,
					 void (*release)(const struct rnic_mapping *mapping));
struct rnic_mapping *rnic_mapping_create_page(struct ib_ucontext *ibcontext, struct page *page);
int rnic_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma);
void rnic_mmap_free(struct rdma_user_mmap_entry *entry);

/* port.c */
int rnic_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr);
int rnic_get_port_immutable(struct ib_device *ibdev, u32 port, struct ib_port_immutable *immutable);
enum rdma_link_layer rnic_get_link_layer(struct ib_device *ibdev, u32 port);
int rnic_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey);
int rnic_port_watch(struct rnic_rdma *rdma);
void rnic_port_unwatch(struct rnic_rdma *rdma);

/* register.c */
int rnic_rdma_add(struct rnic_dev *dev, struct net_device *netdev);
void rnic_rdma_remove(struct rnic_dev *dev);

/* restrack.c */
int rnic_fill_res_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp);

/* udata.c */
int rnic_udata_read(struct ib_udata *udata, void *in, size_t size);
int rnic_udata_write(struct ib_udata *udata, void *out, size_t size);

/* user_buf.c */
int rnic_user_buf_pin(struct rnic_rdma *rdma, struct rnic_user_buf *buf, u64 addr, u64 length,
		      int access);
int rnic_user_buf_pin_dmabuf(struct rnic_rdma *rdma, struct rnic_user_buf *buf, int fd, u64 offset,
			     u64 length, int access);
void rnic_user_buf_unpin(struct rnic_rdma *rdma, struct rnic_user_buf *buf);

/* For a verb that takes no driver data. */
static inline int rnic_udata_empty(struct ib_udata *udata)
{
	return udata ? rnic_udata_read(udata, NULL, 0) : 0;
}

#endif /* RNIC_RDMA_H */
