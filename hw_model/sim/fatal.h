/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Failures after which a run's results would be worthless. */
#ifndef HW_MODEL_SIM_FATAL_H
#define HW_MODEL_SIM_FATAL_H

#include <stddef.h>

#define EXIT_NO_MEMORY	3

__attribute__((noreturn, format(printf, 1, 2))) void fatal(const char *format, ...);
__attribute__((noreturn)) void out_of_memory(void);
/* Returns @allocated, unless that is NULL. */
void *must_have(void *allocated);
/* Zeroed, and never NULL. */
void *must_allocate(size_t count, size_t size);

#endif /* HW_MODEL_SIM_FATAL_H */
