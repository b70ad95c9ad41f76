/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A cable's file: mapping it, and the locks by which its users know of each other. */
#ifndef HW_MODEL_CABLE_FILE_H
#define HW_MODEL_CABLE_FILE_H

#include "cable/layout.h"

/* These return 0, or a negative errno for rnic_cable_strerror(). */
int rnic_cable_file_map(int fd, struct cable_file **mapped);
int rnic_cable_file_lock(int fd, unsigned int byte, short type);

/* False unless the file is a cable already. */
bool rnic_cable_file_identify(int fd, struct cable_identity *identity);
bool rnic_cable_file_locked_by_another(int fd, unsigned int byte);

#endif /* HW_MODEL_CABLE_FILE_H */
