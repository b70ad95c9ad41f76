/* SPDX-License-Identifier: GPL-2.0-only */
/* The TCP side channel between two nodes. */
#ifndef CHANNEL_H
#define CHANNEL_H

#include <stddef.h>

/* With a NULL @server, waits for the client. */
int channel_open(const char *server, const char *tcp_port);
void channel_swap(int fd, const void *mine, void *theirs, size_t length);

#endif /* CHANNEL_H */
