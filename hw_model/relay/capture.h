/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A pcap file of Ethernet frames, which several threads may write. */
#ifndef HW_MODEL_RELAY_CAPTURE_H
#define HW_MODEL_RELAY_CAPTURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct capture;

/* @path must outlive the capture. On failure, says why and returns NULL. */
struct capture *capture_open(const char *path);
void capture_frame(struct capture *capture, const uint8_t *frame, size_t len);
void capture_flush(struct capture *capture);
/* Returns false if a write failed, which was reported then. */
bool capture_close(struct capture *capture);

#endif /* HW_MODEL_RELAY_CAPTURE_H */
