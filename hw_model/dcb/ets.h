/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Transmission selection (802.1Qaz). Strict classes go first, the highest
 * first. ETS classes share the rest by weight, in bytes. The priorities of one
 * class take turns.
 */
#ifndef HW_MODEL_ETS_H
#define HW_MODEL_ETS_H

#include "util/base.h"

#define DCB_PRIORITIES		8
#define DCB_CLASSES		8

struct ets_config {
	uint8_t class_of[DCB_PRIORITIES];
	uint8_t weights[DCB_CLASSES];	/* percent; 0 in a strict class */
	uint8_t ets_classes;		/* a mask; the others are strict */
};

struct ets {
	struct ets_config config;
	uint8_t priorities_of[DCB_CLASSES];	/* a mask for each */
	uint8_t last_priority[DCB_CLASSES];
	/* Start-time fair queueing: how far each class is ahead of the one last served. */
	uint32_t lead[DCB_CLASSES];
};

bool rnic_ets_config_valid(const struct ets_config *config);
/* Also initialises. */
void rnic_ets_configure(struct ets *ets, const struct ets_config *config);
/* Which of the priorities in the mask @ready, which is not 0, sends next. */
uint8_t rnic_ets_pick(const struct ets *ets, uint8_t ready);
/* Ends the turn of @priority, in which it sent a frame of @len bytes. */
void rnic_ets_charge(struct ets *ets, uint8_t priority, size_t len);

#endif /* HW_MODEL_ETS_H */
