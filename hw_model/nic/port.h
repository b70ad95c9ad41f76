/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The port: where frames enter and leave, for RoCE and Ethernet alike. */
#ifndef HW_MODEL_PORT_H
#define HW_MODEL_PORT_H

#include <roce_nic/regs.h>

#include "nic/eq.h"
#include "nic/limits.h"
#include "nic/rss.h"
#include "wire/marks.h"

struct nic_qp;

struct nic_mac_filter {
	uint32_t lo;
	uint32_t hi;
	uint32_t written_lo;	/* takes effect with the next write of @hi */
};

struct nic_port {
	uint32_t control;
	uint32_t mtu;
	uint32_t forced_mbps;
	struct nic_rss rss;
	struct nic_mac_filter mac_filters[NIC_MAC_FILTERS];
	uint32_t vlan_filter[RNIC_VLAN_FILTER_WORDS];
	struct nic_event_source event;

	/* A frame for this NIC itself waits here until its sender has returned. */
	size_t loopback_length;
	bool loopback_ethernet;
	uint8_t loopback[NIC_MAX_FRAME];
};

enum nic_path {
	NIC_PATH_WIRE,
	NIC_PATH_LOOPBACK,
	NIC_PATH_NONE,
};

/* A RoCE packet being sent. The caller fills @hdr, and later @payload. */
struct nic_outgoing {
	struct roce_transport hdr;
	uint8_t *payload;

	struct nic_qp *qp;
	struct roce_route route;
	enum nic_path path;
	uint8_t priority;
	uint8_t *frame;
};

void port_init(struct nic_port *port);
/* The largest path MTU that the port's MTU allows. */
uint32_t port_path_mtu(const struct nic_port *port);
/* The scheduler's queue for traffic to @av. */
uint8_t port_priority(struct nic *nic, const struct rnic_av *av);
uint8_t port_received_priority(const struct nic *nic, const struct frame_marks *marks);

const char *port_down_text(const struct nic *nic);
/* NULL if the cable is full. The buffer may be left unused. */
uint8_t *port_frame_buffer(struct nic *nic);
void port_send_frame(struct nic *nic, uint8_t *frame, size_t len, uint8_t priority);
/* Sends a frame as it is and on no priority, while the port is up. */
void port_transmit(struct nic *nic, size_t len);

/* False if the cable is full. A packet that was begun need not be sent. */
bool port_begin_packet(struct nic *nic, struct nic_outgoing *out, const struct rnic_av *av,
		       struct nic_qp *qp);
/* Returns the frame's length. */
size_t port_send_packet(struct nic *nic, struct nic_outgoing *out);

/* Gives a received frame to the transport or to Ethernet. */
void port_deliver(struct nic *nic, const uint8_t *frame, size_t len);
void port_deliver_loopback(struct nic *nic);

#endif /* HW_MODEL_PORT_H */
