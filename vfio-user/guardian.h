/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A second process, which ends the client's connection in good order however the server ends. */
#ifndef VFIO_USER_GUARDIAN_H
#define VFIO_USER_GUARDIAN_H

/* Before any thread is started or any file mapped. Returns a socket, or ends the program. */
int guardian_start(void);
/* Gives the guardian a connection, in place of the last. */
void guardian_entrust(int guardian, int fd);

#endif /* VFIO_USER_GUARDIAN_H */
