/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A plan's switches in virtual time, with a simple station for each of its hosts. */
#ifndef HARNESS_NET_H
#define HARNESS_NET_H

#include "fabric/fabric.h"
#include "frame.h"

#define NET_STATIONS	4
#define ENDLESS		UINT32_MAX

/* Station n has the address 02:00:00:00:00:0n. */
#define ONE_SWITCH	"switch s 4\nhost 02:00:00:00:00:00 s 0\nhost 02:00:00:00:00:01 s 1\n" \
			"host 02:00:00:00:00:02 s 2\nhost 02:00:00:00:00:03 s 3\n"

struct net_frame {
	size_t len;
	uint8_t data[FRAME_ROOM];
};

struct station {
	struct endpoint endpoint;
	struct link link;
	struct event timer;

	/* What it sends at line rate, on each priority in turn */
	struct net_frame flow[8];
	uint32_t unsent[8];
	unsigned int turn;
	uint64_t busy_until, paused_from[8], paused_until[8];
	bool ignores_pauses;

	/* What it has received. Priority is by PCP. */
	uint64_t frames[8], bytes[8], pauses[8], adverts, lacpdus;
	struct net_frame last, last_advert, last_lacpdu;
};

extern struct station stations[NET_STATIONS];
extern char net_last_trace[256];

/* Replaces any earlier net, and lets the first LLDP frames pass. */
void net_start(const char *text);
void net_change(const char *text);
void net_set_link(unsigned int sw, unsigned int port, bool up);
void net_run(uint64_t ns);
struct eth_switch *net_switch(unsigned int index);
struct switch_counters net_counters(unsigned int sw, unsigned int port, unsigned int priority);
uint64_t net_drops(void);

/* An ECN-capable RoCE packet over IPv4, tagged with @priority. */
struct roce net_packet(unsigned int from, unsigned int to, unsigned int priority, size_t payload);
void net_flow(unsigned int from, unsigned int to, unsigned int priority, size_t payload,
	      uint32_t count);
/* These put one frame straight into the station's switch port. */
void net_inject_raw(unsigned int from, const uint8_t *frame, size_t len);
void net_inject(unsigned int from, const struct roce *packet);
void net_pause(unsigned int from, unsigned int priority, uint16_t quanta);
/* Runs for @ns while a station keeps a priority paused. */
void net_run_paused(unsigned int from, unsigned int priority, uint64_t ns);

#endif /* HARNESS_NET_H */
