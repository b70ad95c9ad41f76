/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A port that is one end of a shared-memory cable. */
#ifndef VFIO_USER_PORT_CABLE_H
#define VFIO_USER_PORT_CABLE_H

#include "port.h"

/* Ends the program on failure. */
struct port *cable_port_open(const char *path, unsigned int end);

#endif /* VFIO_USER_PORT_CABLE_H */
