// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdarg.h>
#include <stdio.h>

#include "switch/drop.h"

#define TRACE_SIZE	256

void switch_drop(struct eth_switch *sw, struct switch_port *port, enum direction direction,
		 unsigned int priority, enum switch_drop cause, const char *format, ...)
{
	char text[TRACE_SIZE], peer[PLAN_NAME_SIZE] = "";
	const struct plan *plan = sw->plan;
	va_list args;
	int used;

	sw->priorities_used |= BIT(priority);
	priority_at(sw, port, priority)->counters.drops[cause]++;
	priority_at(sw, port, priority)->counters.rx_drops[cause] += direction == INGRESS;
	if (!sw->ops->trace)
		return;
	if (plan->settings.interfaces > 1 && port->host != PLAN_NOWHERE)
		(void)snprintf(peer, sizeof(peer), " (node%u:%u)", plan_node_of(plan, port->host),
			       plan_interface_of(plan, port->host));
	used = snprintf(text, sizeof(text), "switch %s port %u%s priority %u: %s: ", sw->name,
			port->number, peer, priority, switch_drop_names[cause]);
	va_start(args, format);
	(void)vsnprintf(text + used, sizeof(text) - used, format, args);
	va_end(args);
	sw->ops->trace(sw->host, text);
}
