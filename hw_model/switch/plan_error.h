/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a plan, or a change to one, was refused. */
#ifndef HW_MODEL_SWITCH_PLAN_ERROR_H
#define HW_MODEL_SWITCH_PLAN_ERROR_H

#include <stdbool.h>

#define PLAN_ERROR_SIZE		256

struct plan_error {
	unsigned int line;	/* from 1; 0 if no one line is at fault */
	char text[PLAN_ERROR_SIZE];
};

/* Returns false, for the caller to return. */
bool plan_refuse(struct plan_error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif /* HW_MODEL_SWITCH_PLAN_ERROR_H */
