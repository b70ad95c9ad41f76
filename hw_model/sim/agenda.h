/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Virtual time, and what is due when. */
#ifndef HW_MODEL_SIM_AGENDA_H
#define HW_MODEL_SIM_AGENDA_H

#include "util/heap.h"
#include "util/list.h"

#define AGENDA_NEVER	UINT64_MAX
#define AGENDA_WORDS	64
#define AGENDA_SLOTS	(AGENDA_WORDS * 64)

struct alarm {
	struct list near;
	uint64_t at;
	void (*ring)(struct alarm *alarm);
	struct heap_node far;
};

/*
 * Nearly every alarm is a frame's time away. Those go on a wheel with a slot for
 * each nanosecond, so that their cost does not grow with the fabric.
 */
struct agenda {
	uint64_t now;
	uint64_t used_words;
	uint64_t used_slots[AGENDA_WORDS];
	struct heap far;
	struct list slots[AGENDA_SLOTS];
};

void agenda_init(struct agenda *agenda);
/* Rings the alarms that are due before @end, in order, and leaves the clock there. */
void agenda_run(struct agenda *agenda, uint64_t end);

void alarm_init(struct alarm *alarm, void (*ring)(struct alarm *alarm));
/* Replaces any earlier setting. A time that has passed means now. */
void alarm_set(struct agenda *agenda, struct alarm *alarm, uint64_t at);

#endif /* HW_MODEL_SIM_AGENDA_H */
