/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A backend on end 1 of a shared-memory cable. */
#ifndef HW_MODEL_LIVE_BACKEND_CABLE_H
#define HW_MODEL_LIVE_BACKEND_CABLE_H

#include "live/backend.h"

/* On failure, says why and returns NULL. */
struct backend *cable_backend_open(const char *path, bool standby);

#endif /* HW_MODEL_LIVE_BACKEND_CABLE_H */
