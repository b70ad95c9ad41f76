// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdarg.h>
#include <stdio.h>

#include "nic/base/trace.h"

#define TRACE_LINE_SIZE		320

void rnic_trace_print(struct nic_base *base, const char *who, enum nic_trace_kind kind,
		      const char *format, ...)
{
	char text[TRACE_LINE_SIZE];
	size_t at = snprintf(text, sizeof(text), "%s", who);
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text + at, sizeof(text) - at, format, args);
	va_end(args);
	base->ops->trace(base->host, kind, text);
}

const char *rnic_trace_detail(struct nic_base *base, const char *format, ...)
{
	va_list args;

	if (!base->ops->trace)
		return "";
	va_start(args, format);
	(void)vsnprintf(base->detail, sizeof(base->detail), format, args);
	va_end(args);
	return base->detail;
}
