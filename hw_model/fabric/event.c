// SPDX-License-Identifier: GPL-2.0-or-later
#include "fabric/event.h"
#include "util/prefetch.h"

#define WORD_BITS	64
/* An event is at the start of what it is for. */
#define SCOUTED_BYTES	(3 * CACHE_LINE)

static void wheel_init(struct event_wheel *wheel)
{
	for (size_t slot = 0; slot < EVENT_SLOTS; slot++)
		list_init(&wheel->slots[slot]);
}

void event_queue_init(struct event_queue *queue)
{
	memset(queue, 0, sizeof(*queue));
	wheel_init(&queue->wheel);
}

void event_queue_divide(struct event_queue *queue, struct event_wheel *wheels, uint16_t count,
			uint64_t lookahead_ns)
{
	queue->regions = wheels;
	queue->region_count = count;
	queue->lookahead_ns = min_u64(lookahead_ns, EVENT_SLOTS / 4);
	for (unsigned int i = 0; i < count; i++)
		wheel_init(&wheels[i]);
}

void event_init(struct event *event, void (*handler)(struct event *event))
{
	*event = (struct event){ .at = EVENT_NEVER, .handler = handler };
	list_init(&event->near);
}

/* The first event from this slot on, round the wheel. */
static inline struct event *first_from(struct event_wheel *wheel, uint32_t slot)
{
	uint32_t word = slot / WORD_BITS;
	uint64_t slots = wheel->used_slots[word] & ~0ULL << slot % WORD_BITS;

	if (!slots) {
		uint64_t later = wheel->used_words & ~1ULL << word;

		if (!wheel->used_words)
			return NULL;
		word = __builtin_ctzll(later ? later : wheel->used_words);
		slots = wheel->used_slots[word];
	}
	slot = word * WORD_BITS + __builtin_ctzll(slots);
	return container_of(wheel->slots[slot].next, struct event, near);
}

static inline void move_scout(struct event_wheel *wheel)
{
	uint32_t slot = wheel->scout->at % EVENT_SLOTS;
	struct list *next = wheel->scout->near.next;
	struct event *event = next != &wheel->slots[slot] ? container_of(next, struct event, near) :
			      first_from(wheel, (slot + 1) % EVENT_SLOTS);

	wheel->scout = event == wheel->scout ? NULL : event;
	if (event)
		prefetch_bytes(event, SCOUTED_BYTES);
}

static inline void cancel(struct event_wheel *wheel, struct event *event)
{
	uint32_t slot = event->at % EVENT_SLOTS, word = slot / WORD_BITS;

	if (event == wheel->scout)
		move_scout(wheel);
	wheel->scouted -= event->scouted;
	event->scouted = false;
	event->at = EVENT_NEVER;
	if (list_empty(&event->near)) {
		rnic_heap_remove(&wheel->far, &event->far);
		return;
	}
	list_remove(&event->near);
	if (!list_empty(&wheel->slots[slot]))
		return;
	wheel->used_slots[word] &= ~(1ULL << slot % WORD_BITS);
	if (!wheel->used_slots[word])
		wheel->used_words &= ~(1ULL << word);
}

void event_move(struct event_queue *queue, struct event *event, uint64_t at)
{
	struct event_wheel *wheel = event->region ? &queue->regions[event->region - 1] :
						    &queue->wheel;
	uint32_t slot;

	if (event->at != EVENT_NEVER)
		cancel(wheel, event);
	if (!event->region)
		at = max_u64(at, queue->window_end);
	event->at = at;
	if (at == EVENT_NEVER)
		return;
	/* That wheel may be a whole window behind. */
	if (at - queue->now >= EVENT_SLOTS - queue->lookahead_ns) {
		rnic_heap_insert(&wheel->far, &event->far, at);
		return;
	}
	slot = at % EVENT_SLOTS;
	list_append(&wheel->slots[slot], &event->near);
	wheel->used_slots[slot / WORD_BITS] |= 1ULL << slot % WORD_BITS;
	wheel->used_words |= 1ULL << slot / WORD_BITS;
}

static inline struct event *first(struct event_wheel *wheel, uint64_t now)
{
	struct event *event = first_from(wheel, now % EVENT_SLOTS);

	if (wheel->far.min && (!event || wheel->far.min->key <= event->at))
		return container_of(wheel->far.min, struct event, far);
	return event;
}

/* Visits one more event, and takes the next step for each of the last few. */
static void scout(struct event_wheel *wheel, uint64_t now)
{
	struct event *event = wheel->scout ?: first_from(wheel, now % EVENT_SLOTS);

	if (!event)
		return;
	wheel->scout = event;
	move_scout(wheel);
	wheel->scouted += !event->scouted;
	event->scouted = true;
	wheel->hints[++wheel->hints_taken % EVENT_HINTS] = (struct event_hint){
		.event = event->prefetch ? event : NULL,
	};
#pragma GCC unroll 8
	for (unsigned int step = 0; step < EVENT_PREFETCH_STEPS; step++) {
		struct event_hint *hint =
			&wheel->hints[(wheel->hints_taken - step * EVENT_STEP_STRIDE) % EVENT_HINTS];

		if (hint->event)
			hint->event->prefetch(hint, step);
	}
}

static void keep_scout_ahead(struct event_wheel *wheel, uint64_t now)
{
	const unsigned int lead = EVENT_PREFETCH_STEPS * EVENT_STEP_STRIDE;

	for (unsigned int i = 0; i < 2 && wheel->scouted <= lead; i++)
		scout(wheel, now);
}

static void run_wheel(struct event_queue *queue, struct event_wheel *wheel, uint64_t end)
{
	struct event *event;

	queue->end = end;
	while ((event = first(wheel, queue->now)) && event->at < queue->end) {
		queue->now = event->at;
		if (queue->prefetches)
			keep_scout_ahead(wheel, queue->now);
		cancel(wheel, event);
		event->handler(event);
	}
	queue->now = queue->end;
}

static uint64_t next_on(struct event_wheel *wheel, uint64_t now)
{
	const struct event *event = first(wheel, now);

	return event ? event->at : EVENT_NEVER;
}

/* Those of this window and the next, since the region's events will be put there in no order. */
static void prefetch_slots(const struct event_queue *queue, const struct event_wheel *wheel)
{
	for (uint64_t ns = 0; ns < 2 * queue->lookahead_ns;
	     ns += CACHE_LINE / sizeof(*wheel->slots))
		prefetch(&wheel->slots[(queue->now + ns) % EVENT_SLOTS]);
}

/* An event of no region finds them all at its time. */
static void run_window(struct event_queue *queue, uint64_t end)
{
	uint64_t common = next_on(&queue->wheel, queue->now), start = min_u64(common, end);

	for (unsigned int i = 0; i < queue->region_count; i++)
		start = min_u64(start, next_on(&queue->regions[i], queue->now));
	queue->now = start;
	if (start == end)
		return;
	if (start == common) {
		run_wheel(queue, &queue->wheel, start + 1);
		queue->now = start;
		return;
	}
	queue->window_end = min_u64(start + queue->lookahead_ns, min_u64(common, end));
	for (unsigned int i = 0; i < queue->region_count; i++) {
		queue->now = start;
		if (queue->regions[i].scouted >= EVENT_PREFETCH_STEPS)
			prefetch_slots(queue, &queue->regions[i]);
		run_wheel(queue, &queue->regions[i], queue->window_end);
	}
}

void event_queue_run(struct event_queue *queue, uint64_t end)
{
	if (!queue->region_count)
		run_wheel(queue, &queue->wheel, end);
	while (queue->region_count && queue->now < end)
		run_window(queue, end);
}

void event_queue_run_through(struct event_queue *queue, uint64_t last)
{
	event_queue_run(queue, last + 1);
	queue->now = min_u64(queue->now, last);
}

uint64_t event_queue_next(struct event_queue *queue)
{
	return next_on(&queue->wheel, queue->now);
}

void event_queue_skip(struct event_queue *queue, uint64_t to)
{
	struct event *event;
	struct list overdue;

	list_init(&overdue);
	while ((event = first(&queue->wheel, queue->now)) && event->at < to) {
		cancel(&queue->wheel, event);
		list_append(&overdue, &event->near);
	}
	queue->now = to;
	while ((event = list_first(&overdue, struct event, near))) {
		list_remove(&event->near);
		event_schedule(queue, event, to);
	}
}

struct event_list {
	struct event **events;
	size_t count;
};

/* Saves or loads which event it is. Returns NULL after a failure. */
static struct event *identify(struct marshal *m, const struct event *event,
			      const struct event_list *list)
{
	size_t index = 0;

	while (event && index < list->count && list->events[index] != event)
		index++;
	marshal_up_to(m, index, list->count - 1);
	return m->failure ? NULL : list->events[index];
}

static struct heap_node *identify_far(struct marshal *m, struct heap_node *node, void *list)
{
	struct event *event = node ? container_of(node, struct event, far) : NULL;

	event = identify(m, event, list);
	return event ? &event->far : NULL;
}

static void snapshot_near(struct marshal *m, struct event_queue *queue, struct event *event,
			  const struct event_list *list)
{
	uint64_t wait_ns = rnic_marshal_number(m, event ? event->at - queue->now : 0,
					       EVENT_SLOTS - 1);

	event = identify(m, event, list);
	if (m->loading && event && marshal_require(m, event->at == EVENT_NEVER))
		event_move(queue, event, queue->now + wait_ns);
}

void event_queue_snapshot(struct marshal *m, struct event_queue *queue, struct event **events,
			  size_t count)
{
	struct event_list list = { events, count };
	struct list *slots = queue->wheel.slots;

	marshal_time(m, queue->now);
	rnic_marshal_heap(m, &queue->wheel.far, queue->now, identify_far, &list);
	for (size_t i = 0; m->loading && i < count; i++)
		if (rnic_heap_holds(&events[i]->far))
			events[i]->at = events[i]->far.key;

	for (struct list *slot = slots; !m->loading && slot < slots + EVENT_SLOTS; slot++)
		for (struct list *node = slot->next; node != slot && marshal_flag(m, true);
		     node = node->next)
			snapshot_near(m, queue, container_of(node, struct event, near), &list);
	while (marshal_flag(m, false))
		snapshot_near(m, queue, NULL, &list);
}
