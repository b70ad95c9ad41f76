/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A backend that listens on a Unix socket for QEMU's stream netdev, one client at
 * a time. Each frame follows its length, as 32 big-endian bits.
 */
#ifndef HW_MODEL_LIVE_BACKEND_STREAM_H
#define HW_MODEL_LIVE_BACKEND_STREAM_H

#include "live/backend.h"

/* On failure, says why and returns NULL. */
struct backend *stream_backend_open(const char *path);

#endif /* HW_MODEL_LIVE_BACKEND_STREAM_H */
