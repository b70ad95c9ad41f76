/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The life of a program that the lab starts, waits for and ends with a signal. */
#ifndef HW_MODEL_RELAY_SERVICE_H
#define HW_MODEL_RELAY_SERVICE_H

#include "relay/impair.h"

/* Before the capture is opened. */
void service_prepare(void);
/* Says "ready", and waits for SIGINT or SIGTERM. */
void service_wait(void);
/* Prints the totals, and returns the exit status. */
int service_end(bool complete, const struct impair_counts *totals);

#endif /* HW_MODEL_RELAY_SERVICE_H */
