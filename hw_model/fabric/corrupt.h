/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HW_MODEL_FABRIC_CORRUPT_H
#define HW_MODEL_FABRIC_CORRUPT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Flips one bit, chosen by @random, that the ICRC covers and that leaves the
 * frame a RoCE frame. Returns false, and changes nothing, unless it was a good one.
 */
bool corrupt_roce_frame(uint8_t *frame, size_t len, uint64_t random);

#endif /* HW_MODEL_FABRIC_CORRUPT_H */
