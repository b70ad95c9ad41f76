/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of a live fabric. */
#ifndef HW_MODEL_LIVE_FABRIC_H
#define HW_MODEL_LIVE_FABRIC_H

#include <pthread.h>
#include <stdio.h>

#include "cable/polling.h"
#include "live/delay.h"
#include "live/live.h"
#include "relay/worker.h"
#include "switch/switch.h"

/* A guest's link. */
struct end {
	struct port inlet;	/* what @impair sends to */
	struct live *live;
	struct port *port;
	struct worker watcher;
	struct eth_switch *sw;
	unsigned int number;	/* of the switch's port */
	const struct plan_port *planned;
	struct line line;
	bool dark;

	/* With the time scale. While one is 0, frames go round its line. */
	uint64_t inbound_ns, outbound_ns;
	struct delay_line inbound, outbound;

	bool refused;		/* the switch waits for room here */
	uint64_t full_since_ns;	/* the real time since which the cable is full, or 0 */

	struct impair impair;
	uint64_t release_ns;	/* for the frame that @impair holds */
	struct pacer arrivals;
	bool drained;		/* found empty in this pass */
	size_t len;		/* of @frame, which waits for its time on the line */
	uint8_t frame[PORT_MAX_FRAME];
};

/* One direction of a link between switches. */
struct trunk {
	struct eth_switch *from, *to;
	unsigned int from_port, to_port;
	struct line line;
	uint64_t delay_ns;
	struct delay_line frames;
	bool refused;
};

/* The host of one switch, and what is plugged into each port: one of the two, or nothing. */
struct chassis {
	struct live *live;
	struct eth_switch *sw;
	struct end *ends[LIVE_MAX_PORTS];
	struct trunk *trunks[LIVE_MAX_PORTS];
};

struct live {
	struct plan *plan;
	struct capture *capture;
	struct control *control;
	struct switch_host_ops ops;
	struct worker timer;
	int timer_fd;
	uint64_t max_lag_ns;

	/* Guards all that follows, and the plan. Whichever thread is woken does all the work. */
	pthread_mutex_t lock;
	bool stopping;
	uint64_t real_ns;	/* at the start of this pass */
	uint64_t now_ns;	/* the switches' clock, which never passes real time */
	uint64_t next_ns;	/* the next event on that clock, as of the last step */
	uint64_t converge_ns;	/* the real time for convergence_run() */
	uint64_t timer_ns;
	struct poll_backoff frame_comes;
	struct chassis chassis[LIVE_MAX_SWITCHES];
	struct end ends[LIVE_MAX_ENDS];
	unsigned int end_count;
	struct trunk trunks[LIVE_MAX_PORTS];
	unsigned int trunk_count;
};

#define for_each_end(it, live) \
	for (struct end *(it) = (live)->ends; (it) < (live)->ends + (live)->end_count; (it)++)

/* live.c. A frame that is lost to the host must not pass for a drop, so this ends the program. */
__attribute__((noreturn)) void live_out_of_memory(void);
/* Gives a switch's port the frames that have arrived. */
void live_deliver(struct delay_line *delay, uint64_t now, struct eth_switch *sw, unsigned int port);

/* pass.c. Does what is due, and sets the timer for the rest. */
void fabric_pass(struct live *live);
/* The same, but goes on for a while if frames follow closely on an unpaced fabric. */
void fabric_poll(struct live *live);

/* end.c */
extern const struct port_ops end_inlet_ops;
bool end_has_room(struct end *end);
void end_send(struct end *end, const uint8_t *frame, size_t len);
/* Starts a pass: looks at the link and at a full cable. */
void end_refresh(struct end *end);
/* Until what real time the fabric waits for a full cable, or 0. */
uint64_t end_holds_until(const struct end *end);
void end_deliver(struct end *end);
/* Gives the guest the frames that have arrived. Returns when the next will. */
uint64_t end_pass_on(struct end *end);
uint64_t end_next_event(const struct end *end);

/* trunk.c */
bool trunk_has_room(struct trunk *trunk);
void trunk_send(struct trunk *trunk, uint64_t now, const uint8_t *frame, size_t len);
void trunk_deliver(struct trunk *trunk, uint64_t now);

/* control.c. On failure, the first says why and returns NULL. */
struct control *control_start(struct live *live, const char *path);
void control_stop(struct control *control);

/* show.c */
void show_fabric(FILE *out, const struct live *live);
void show_error(FILE *out, const struct plan_error *error);

#endif /* HW_MODEL_LIVE_FABRIC_H */
