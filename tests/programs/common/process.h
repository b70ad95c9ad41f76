/* SPDX-License-Identifier: GPL-2.0-only */
/* Second processes, and what the kernel says of this one and of the device. */
#ifndef PROCESS_H
#define PROCESS_H

#include <sys/types.h>

/* Runs @body in a second process, which dies with this one. */
pid_t start_process(void (*body)(void *argument), void *argument);
void expect_clean_exit(pid_t process);

/* A number from /proc/self/status. */
unsigned long own_status(const char *name, int base);

/* The kernel's count of the device's objects, as `rdma resource` prints it. */
struct resources {
	char text[256];
};

struct resources count_resources(void);
void expect_resources(const struct resources *before);

#endif /* PROCESS_H */
