/* SPDX-License-Identifier: GPL-2.0-only */
/* Tracepoints record names in place of numbers. */
#ifndef RNIC_CORE_TRACE_TEXT_H
#define RNIC_CORE_TRACE_TEXT_H

#include <linux/string.h>
#include <linux/tracepoint-defs.h>

/* Of a fixed size, since __assign_str() has not the same form in every kernel. */
#define RNIC_TRACE_TEXT	48
#define rnic_trace_text(field, text)	strscpy_pad(field, text, RNIC_TRACE_TEXT)

#define RNIC_NAME(prefix, name)	{ prefix##name, #name }

static inline const char *rnic_name(const struct trace_print_flags *names, u32 value)
{
	while (names->name && names->mask != value)
		names++;
	return names->name ?: "unknown";
}

#endif /* RNIC_CORE_TRACE_TEXT_H */
