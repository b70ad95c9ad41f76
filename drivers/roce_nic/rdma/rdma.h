/* SPDX-License-Identifier: GPL-2.0-only */
/* The RDMA half of the driver. */
#ifndef RNIC_RDMA_H
#define RNIC_RDMA_H

#include <linux/idr.h>
#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>
#include <rdma/roce_nic-abi.h>

#include "../core/device.h"
#include "table.h"

#define RNIC_PORT_NUM	1

/* The queue for one of the ib_device's completion vectors. */
struct rnic_comp_eq {
	struct rnic_eq eq;
	struct rnic_rdma *rdma;
};

struct rnic_rdma {
	struct ib_device ibdev;
	struct rnic_dev *dev;
	struct net_device *netdev;

	struct rnic_table qps;
	struct rnic_table cqs;
	struct rnic_table mrs;
	struct ida pds;
	struct ida contexts;

	struct rnic_comp_eq *comp_eqs;
	struct notifier_block events;

	struct notifier_block netdev_events;
	struct netdev_net_notifier netdev_notifier;
	enum ib_port_state announced_state;	/* under RTNL */
};

struct rnic_context {
	struct ib_ucontext ibcontext;
	struct rdma_user_mmap_entry *doorbell_entry;
	u32 doorbell_page;
};

struct rnic_pd {
	struct ib_pd ibpd;
	u32 pdn;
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
int rnic_av_from_attr(struct rnic_av *av, const struct rdma_ah_attr *attr);
void rnic_av_to_attr(const struct rnic_av *av, struct rdma_ah_attr *attr);
int rnic_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata);
int rnic_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr);
int rnic_destroy_ah(struct ib_ah *ibah, u32 flags);

/* context.c */
u32 rnic_doorbell_page(struct ib_udata *udata);
int rnic_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata);
void rnic_dealloc_ucontext(struct ib_ucontext *ibcontext);
void rnic_disassociate_ucontext(struct ib_ucontext *ibcontext);
int rnic_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma);
void rnic_mmap_free(struct rdma_user_mmap_entry *entry);

/* counters.c */
struct rdma_hw_stats *rnic_alloc_hw_port_stats(struct ib_device *ibdev, u32 port);
int rnic_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index);

/* device.c */
struct rnic_rdma *rnic_rdma_alloc(struct rnic_dev *dev);
void rnic_rdma_free(struct rnic_rdma *rdma);
int rnic_rdma_add(struct rnic_dev *dev, struct net_device *netdev);
void rnic_rdma_remove(struct rnic_dev *dev);

/* event.c */
int rnic_rdma_event(struct notifier_block *nb, unsigned long type, void *data);
int rnic_comp_eqs_create(struct rnic_rdma *rdma);
void rnic_comp_eqs_destroy(struct rnic_rdma *rdma);

/* mr.c */
u32 rnic_access(int ib_access);
struct ib_mr *rnic_get_dma_mr(struct ib_pd *ibpd, int access);
struct ib_mr *rnic_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova, int access,
			       struct ib_udata *udata);
int rnic_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);

/* pd.c */
int rnic_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int rnic_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);

/* port.c */
int rnic_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr);
int rnic_get_port_immutable(struct ib_device *ibdev, u32 port, struct ib_port_immutable *immutable);
enum rdma_link_layer rnic_get_link_layer(struct ib_device *ibdev, u32 port);
int rnic_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey);
int rnic_add_gid(const struct ib_gid_attr *attr, void **context);
int rnic_del_gid(const struct ib_gid_attr *attr, void **context);
int rnic_port_watch(struct rnic_rdma *rdma);
void rnic_port_unwatch(struct rnic_rdma *rdma);

/* user.c */
int rnic_udata_read(struct ib_udata *udata, void *in, size_t size);
int rnic_udata_write(struct ib_udata *udata, void *out, size_t size);
int rnic_user_buf_pin(struct rnic_rdma *rdma, struct rnic_user_buf *buf, u64 addr, u64 length,
		      int access);
void rnic_user_buf_unpin(struct rnic_rdma *rdma, struct rnic_user_buf *buf);

/* For a verb that takes no driver data. */
static inline int rnic_udata_empty(struct ib_udata *udata)
{
	return udata ? rnic_udata_read(udata, NULL, 0) : 0;
}

#endif /* RNIC_RDMA_H */
