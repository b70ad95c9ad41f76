// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "switch/drop.h"
#include "switch/forward.h"
#include "switch/gateway.h"
#include "switch/ingress.h"
#include "switch/lacp.h"
#include "switch/lldp.h"
#include "switch/pfc.h"
#include "switch/router.h"

/* Returns true if the frame is for the port itself, or for nobody. */
static bool ends_here(struct eth_switch *sw, struct switch_port *port, const uint8_t *frame,
		      size_t len)
{
	if (len < ETHER_HEADER_SIZE || len > SWITCH_MAX_FRAME)
		switch_drop(sw, port, INGRESS, 0, SWITCH_DROP_MALFORMED, "a frame of %zu bytes",
			    len);
	else if (mac_is_multicast(frame + MAC_SIZE))
		switch_drop(sw, port, INGRESS, 0, SWITCH_DROP_MALFORMED, "group source %012" PRIx64,
			    mac_number(frame + MAC_SIZE));
	else if (port->settings->loss && forward_loses(sw, port, INGRESS, frame, len))
		return true;
	else if (ether_is_control(frame, len))
		pfc_receive(sw, port, frame, len);
	else if (!mac_is_link_local(frame))
		return false;
	else if (get_be16(frame + ETHER_TYPE_AT) == ETHER_TYPE_LLDP)
		lldp_answer(sw, port);
	else if (get_be16(frame + ETHER_TYPE_AT) == ETHER_TYPE_SLOW)
		lacp_receive(sw, port, frame, len);
	return true;
}

/* Returns true if the router has taken it. It only listens to what is for a group. */
static __attribute__((noinline)) bool goes_to_router(struct eth_switch *sw,
						     const struct arrival *in)
{
	if (mac_is_multicast(in->frame))
		gateway_listen(sw, in);
	if (memcmp(in->frame, sw->mac, MAC_SIZE) != 0)
		return false;
	if (!in->port->to_switch)
		forward_learn(sw, in);
	router_receive(sw, in);
	return true;
}

/* The router shares each step of bridging, which the compiler would therefore not inline here. */
__attribute__((flatten)) void ingress_receive(struct eth_switch *sw, struct switch_port *port,
					      const uint8_t *frame, size_t len)
{
	struct switch_counters *counters;
	struct arrival in;

	if (ends_here(sw, port, frame, len))
		return;

	in = forward_classify(port, frame, len);
	counters = &priority_at(sw, port, in.priority)->counters;
	sw->priorities_used |= BIT(in.priority);
	counters->rx_frames++;
	counters->rx_bytes += len;
	if (forward_passes(sw, port, INGRESS, &in) && !(sw->routes && goes_to_router(sw, &in)))
		forward_bridge(sw, &in);
}
