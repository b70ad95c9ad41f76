/*
 * RoCE NIC: reading a fault property that takes a JSON object
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_NET_ROCE_NIC_FAULT_OBJECT_H
#define HW_NET_ROCE_NIC_FAULT_OBJECT_H

#include "qapi/visitor.h"

bool roce_nic_start_object(Visitor *v, const char *name, Error **errp);
/* @ok is whether all members could be read. */
bool roce_nic_end_object(Visitor *v, bool ok, Error **errp);
bool roce_nic_has_member(Visitor *v, const char *name);
/* Leaves @value as it is if the member is absent. */
bool roce_nic_read_number(Visitor *v, const char *name, uint32_t min,
                          uint32_t max, uint32_t *value, Error **errp);
/* The member "direction" as a mask, which is of both if it is absent */
bool roce_nic_read_direction(Visitor *v, unsigned *directions, Error **errp);
const char *roce_nic_direction_name(unsigned directions);

#endif
