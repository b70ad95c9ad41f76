/* SPDX-License-Identifier: GPL-2.0-or-later */
/* PFC and link-wide pause: obeying them, sending them, and the guard against a storm. */
#ifndef HW_MODEL_NIC_PORT_FLOW_CONTROL_H
#define HW_MODEL_NIC_PORT_FLOW_CONTROL_H

#include "dcb/pause.h"
#include "nic/base/timer.h"

struct rnic_port;

/* A clock for each priority, and then the link's. */
#define PAUSE_CLOCKS		(PAUSE_PRIORITIES + 1)

struct nic_flow_control {
	uint8_t paused;			/* the priorities that may not send */
	struct pause_clock received[PAUSE_CLOCKS];
	struct nic_timer pause_timer;

	bool frame_due;
	struct pause_sender sender;
	struct pause_clock sent[PAUSE_CLOCKS];
	struct nic_timer refresh_timer;

	bool storm;			/* the guard has let the peer go */
	struct nic_timer storm_timer;
};

void rnic_flow_control_init(struct nic_flow_control *control);
/* Takes its timers from the card's. */
void rnic_flow_control_stop(struct rnic_port *port);
/* Follows a change of the settings or of the link. */
void rnic_flow_control_configure(struct rnic_port *port);
/* Takes a MAC control frame. */
void rnic_flow_control_receive(struct rnic_port *port, const uint8_t *frame, size_t len);
/* Follows a change in the buffers. @progress is whether a frame was worked off. */
void rnic_flow_control_update(struct rnic_port *port, bool progress);
/* Sends the frame that is due. False if the cable is full. */
bool rnic_flow_control_send(struct rnic_port *port);
/* Brings the counters of time up to date. */
void rnic_flow_control_count_time(struct rnic_port *port);

#endif /* HW_MODEL_NIC_PORT_FLOW_CONTROL_H */
