/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef GUEST_APPENDS_H
#define GUEST_APPENDS_H

#include <stdbool.h>

/*
 * Covers this process and all its descendants, once @folder or @shares is mounted.
 * Does nothing on a kernel without seccomp filters.
 */
/* Returns false if the kernel cannot. */
bool keep_appends(const char *folder, const char *shares);

#endif /* GUEST_APPENDS_H */
