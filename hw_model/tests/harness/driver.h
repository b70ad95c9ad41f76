/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A test's node: a host with the bare-metal driver, and defaults for what it creates. */
#ifndef HARNESS_DRIVER_H
#define HARNESS_DRIVER_H

#include "baremetal/verbs.h"

#include "host.h"

#define DRV_LOG_COMMANDS	3
#define DRV_PORT_MTU		4200
#define DRV_DOORBELL_PAGE	3
#define DRV_PD			7
#define DRV_XRCD		9
#define DRV_VLAN		100
#define DRV_ASYNC_VECTOR	1
#define DRV_COMPLETION_VECTOR	2

/* The GID entries that every node starts with. As in Linux, v1 and v2 share addresses. */
enum drv_gid { GID_IPV4, GID_IPV6, GID_V1, GID_IPV4_VLAN, GID_IPV6_VLAN, GID_V1_VLAN, DRV_GIDS };

/* How the next QP is made. */
struct qp_shape {
	uint32_t qpn;
	uint32_t pd;
	uint8_t flags;
	struct bm_ring *srq;		/* in place of a receive queue */
	uint8_t log_wqes, log_cqes;
	uint8_t log_send_stride, log_recv_stride;
	size_t region_size;
	struct layout region_layout;
};

struct node {
	struct host host;
	struct bm_device device;
	uint8_t mac[6];
	struct rnic_gid_entry gids[DRV_GIDS];
	struct rnic_device_info info;

	struct bm_ring *async_eq, *completion_eq;
	uint32_t next_cqn, next_mr, next_srqn;

	/* Defaults for the objects to come, which a test may change. */
	struct layout ring_layout;
	struct qp_shape shape;
	struct rnic_qp_attr attr;
};

/* Sets the defaults. @number makes its addresses and QPNs its own. */
void drv_init(struct node *node, uint8_t number);
/* Does that, plugs in a NIC and brings it up. */
void drv_probe(struct node *node, const uint64_t *clock, uint8_t number);
void drv_enable_commands(struct node *node);
void drv_bring_up(struct node *node);
uint64_t drv_counter(struct node *node, enum rnic_counter counter);

/* Fills the next slot, without telling the device. */
struct rnic_cmd_slot *drv_command_slot(struct node *node, uint16_t opcode, const void *in,
				       size_t len);
/* Tells the device of the slots filled, and lets it run. */
void drv_run_commands(struct node *node);
/* Returns the finished slot. */
const struct rnic_cmd_slot *drv_command(struct node *node, uint16_t opcode, const void *in,
					size_t len);
const struct rnic_cmd_slot *drv_object_command(struct node *node, uint16_t opcode, uint32_t id);
uint8_t drv_status(struct node *node, uint16_t opcode, const void *in, size_t len);
uint8_t drv_object_status(struct node *node, uint16_t opcode, uint32_t id);
void drv_must(struct node *node, uint16_t opcode, const void *in, size_t len);
void drv_destroy(struct node *node, uint16_t opcode, uint32_t id);
void drv_set_gid(struct node *node, uint32_t index, const struct rnic_gid_entry *entry);

/* Only the memory, with @extra bytes after the entries. */
struct bm_ring *drv_ring_alloc(struct node *node, uint32_t id, uint8_t log_entries,
			       uint8_t log_stride, size_t extra);
struct node *drv_ring_node(const struct bm_ring *ring);
/* The device can no longer read the ring's page table. */
void drv_hide_table(const struct bm_ring *ring);

struct bm_ring *drv_create_eq(struct node *node, uint32_t eqn, uint16_t vector,
			      uint8_t log_entries);
struct bm_ring *drv_create_cq(struct node *node, uint32_t eqn, uint8_t log_entries);
struct bm_ring *drv_create_eth(struct node *node, uint32_t id, uint8_t direction, uint16_t vector,
			       uint8_t log_entries);

#endif /* HARNESS_DRIVER_H */
