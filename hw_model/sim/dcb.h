/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of the driver that sets DCB and DCQCN. */
#ifndef HW_MODEL_SIM_DCB_H
#define HW_MODEL_SIM_DCB_H

#include "sim/driver.h"

/* Stages element @index of the registers called @name. False if there is no such. */
bool driver_stage(struct driver *driver, const char *name, uint32_t index, uint32_t value);
/*
 * Puts what is staged in force, with room for pauses to act. Says @why if it cannot, or if a
 * buffer does not even cover @cable_bytes. One that lacks only the rest may lose frames.
 */
bool driver_commit(struct driver *driver, uint32_t cable_bytes, char *why, size_t size);

#endif /* HW_MODEL_SIM_DCB_H */
