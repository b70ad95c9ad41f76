/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef GUEST_WRITEBACK_H
#define GUEST_WRITEBACK_H

void writeback_start(void);
/* Call this just after the file was opened for appending, and before its user has it. */
void writeback_protect(const char *path);

#endif /* GUEST_WRITEBACK_H */
