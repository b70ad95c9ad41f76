/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whole files. A failure is a negative errno. */
#ifndef HW_MODEL_LIVE_FILE_H
#define HW_MODEL_LIVE_FILE_H

#include <stddef.h>
#include <stdint.h>

struct mapped_file {
	uint8_t *bytes;		/* read-only; NULL if there are none */
	size_t size;
};

int file_map(struct mapped_file *file, const char *path);
void file_unmap(struct mapped_file *file);
/* A failure leaves what was at @path as it was. Only a regular file is replaced. */
int file_replace(const char *path, const uint8_t *bytes, size_t size);

#endif /* HW_MODEL_LIVE_FILE_H */
