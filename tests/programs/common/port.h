/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens the node's RDMA port, and takes QPs on it through their states. */
#ifndef PORT_H
#define PORT_H

#include <infiniband/verbs.h>

#define REMOTE_ACCESS	(IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)
#define FULL_ACCESS	(IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS)
#define PORT_NUMBER	1
#define TEST_QKEY	0x1234abcd
#define GRH_BYTES	40
#define PSN_MASK	0xffffff
/* So close to the end that most runs wrap around. */
#define FIRST_PSN	0xfffffb
#define RETRY_FOREVER	7
/* Longer than anything takes on a busy host; it only turns a hang into a message. */
#define PATIENCE_MS	60000

#define RC_INIT_MASK	(IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS)
#define RC_RTR_MASK	(IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | \
			 IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)
#define RC_RTS_MASK	(IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | \
			 IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC)
#define RELIABILITY_MASK (IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER | IBV_QP_TIMEOUT | \
			  IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC)

struct port {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_device_attr limits;
	enum ibv_mtu mtu;
	int flush_right;	/* 0 on a kernel that knows no FLUSH */
	int gid_index;
	union ibv_gid gid;
};

/* An environment variable that must be set. */
const char *setting(const char *name);
/* The environment names the device, in ROCE_DEV, and the GID index, in ROCE_GID. */
void port_open(struct port *port);
struct ibv_mr *port_register(const struct port *port, size_t length, int access);

/* Every attribute that a QP of any type needs to reach a peer; callers adjust them. */
struct ibv_qp_attr port_path(const struct port *port, const union ibv_gid *gid, uint32_t qpn);

/* Takes a QP from RESET through each state up to @last. */
void qp_bring_up(struct ibv_qp *qp, struct ibv_qp_attr path, enum ibv_qp_state last);
void qp_set_state(struct ibv_qp *qp, enum ibv_qp_state state);
struct ibv_qp_attr qp_query(struct ibv_qp *qp);

/* The next completion, found without arming the CQ. */
struct ibv_wc cq_spin(struct ibv_cq *cq);
/* Sleeps on the CQ's channel until there is a completion. */
struct ibv_wc cq_wait(struct ibv_cq *cq);
struct ibv_cq *channel_wait(struct ibv_comp_channel *channel);
void wait_readable(int fd, const char *what);

static inline uint32_t mtu_bytes(enum ibv_mtu mtu)
{
	return 128U << mtu;
}

#endif /* PORT_H */
