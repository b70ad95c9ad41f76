/* SPDX-License-Identifier: GPL-2.0-only */
/* What makes a resumed guest this lab's. Each function returns 0 or an errno. */
#ifndef ROCE_GUEST_MACHINE_H
#define ROCE_GUEST_MACHINE_H

#include <stddef.h>

/* @data is a 32-bit mode, a path that ends in a NUL, and the file's contents. */
int put_file(char *data, size_t length);
int reseed(const char *seed, size_t length);
/* @data is a struct timespec. */
int set_clock(const char *data);

#endif /* ROCE_GUEST_MACHINE_H */
