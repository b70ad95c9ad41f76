/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A port that is a stream socket or a tap, or leads nowhere. */
#ifndef VFIO_USER_PORT_FD_H
#define VFIO_USER_PORT_FD_H

#include "port.h"

/* Each ends the program on failure. On a stream, each frame follows its length in 32 bits. */
struct port *stream_port_connect(const char *path);
struct port *stream_port_adopt(int fd);
struct port *tap_port_open(const char *name);
/* Has a link, and loses every frame. */
struct port *null_port_open(void);

#endif /* VFIO_USER_PORT_FD_H */
