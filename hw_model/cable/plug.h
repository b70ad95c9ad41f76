/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Plugging into a cable, and the state of its link. */
#ifndef HW_MODEL_CABLE_PLUG_H
#define HW_MODEL_CABLE_PLUG_H

#include "cable/cable.h"

/*
 * Plugs into @end, 0 or 1, of the file at @path, which is empty or already a
 * cable. Returns 0, or a negative errno for rnic_cable_strerror().
 */
int rnic_cable_open(struct cable **cable, const char *path, unsigned int end);
const char *rnic_cable_strerror(int err);
/* Gives up the end while other threads may still be waiting on it. */
void rnic_cable_unplug(struct cable *cable);
void rnic_cable_close(struct cable *cable);

bool rnic_cable_link_up(const struct cable *cable);
/* While this end is dark, the other has no link. */
void rnic_cable_set_dark(struct cable *cable, bool dark);
/* Notices another end that was killed, and so could not unplug. */
void rnic_cable_probe(struct cable *cable);

#endif /* HW_MODEL_CABLE_PLUG_H */
