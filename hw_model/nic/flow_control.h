/* SPDX-License-Identifier: GPL-2.0-or-later */
/* PFC and link-wide pause: obeying them, sending them, and the guard against a storm. */
#ifndef HW_MODEL_FLOW_CONTROL_H
#define HW_MODEL_FLOW_CONTROL_H

#include "dcb/pause.h"
#include "nic/timer.h"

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

void flow_control_init(struct nic_flow_control *control);
/* Follows a change of the settings or of the link. */
void flow_control_configure(struct nic *nic);
/* Takes a MAC control frame. */
void flow_control_receive(struct nic *nic, const uint8_t *frame, size_t len);
/* Follows a change in the buffers. @progress is whether a frame was worked off. */
void flow_control_update(struct nic *nic, bool progress);
/* Sends the frame that is due. False if the cable is full. */
bool flow_control_send(struct nic *nic);
/* Brings the counters of time up to date. */
void flow_control_count_time(struct nic *nic);

#endif /* HW_MODEL_FLOW_CONTROL_H */
