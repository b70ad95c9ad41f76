/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unix sockets for others to connect to. */
#ifndef HW_MODEL_LIVE_LISTEN_H
#define HW_MODEL_LIVE_LISTEN_H

#include <sys/un.h>

/* Returns one that listens at @path and does not block, or a negative errno. */
int listen_at(struct sockaddr_un *address, const char *path);

#endif /* HW_MODEL_LIVE_LISTEN_H */
