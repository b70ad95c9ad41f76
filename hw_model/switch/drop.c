// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdarg.h>
#include <stdio.h>

#include "switch/drop.h"

#define TRACE_SIZE	200

void switch_drop(struct eth_switch *sw, struct switch_port *port, enum direction direction,
		 unsigned int priority, enum switch_drop cause, const char *format, ...)
{
	char text[TRACE_SIZE];
	va_list args;
	int used;

	port->priorities[priority].counters.drops[cause]++;
	port->priorities[priority].counters.rx_drops[cause] += direction == INGRESS;
	if (!sw->ops->trace)
		return;
	used = snprintf(text, sizeof(text), "switch %s port %u priority %u: %s: ", sw->name,
			port->number, priority, switch_drop_names[cause]);
	va_start(args, format);
	(void)vsnprintf(text + used, sizeof(text) - used, format, args);
	va_end(args);
	sw->ops->trace(sw->host, text);
}
