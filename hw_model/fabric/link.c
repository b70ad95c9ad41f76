// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "fabric/link.h"
#include "util/prefetch.h"

struct link_frame {
	struct link_frame *next;
	uint64_t arrival_ns;	/* less the link's @postponed_ns */
	size_t len;
	uint8_t bytes[];
};

struct link_impairment {
	struct impair impair;
	struct event release;	/* of the frame that @impair holds */
	struct link *link;
};

static size_t size_class(const struct medium *medium, size_t len)
{
	return (min_u64(len, medium->kept_bytes) + LINK_SIZE_STEP - 1) / LINK_SIZE_STEP;
}

static void free_frames(struct link_frame *frame)
{
	for (struct link_frame *next; frame; frame = next) {
		next = frame->next;
		free(frame);
	}
}

void medium_init(struct medium *medium, void (*out_of_memory)(void))
{
	memset(medium, 0, sizeof(*medium));
	event_queue_init(&medium->events);
	medium->out_of_memory = out_of_memory;
	medium->kept_bytes = LINK_MAX_FRAME;
}

void medium_free(struct medium *medium)
{
	for (size_t i = 0; i < ARRAY_SIZE(medium->spare); i++)
		free_frames(medium->spare[i]);
}

static void *must_have(struct medium *medium, void *memory)
{
	if (!memory) {
		medium->out_of_memory();
		abort();
	}
	return memory;
}

void *medium_allocate(struct medium *medium, size_t count, size_t size)
{
	return must_have(medium, calloc(count ? count : 1, size));
}

static void recycle(struct medium *medium, struct link_frame *frame)
{
	struct link_frame **spare = &medium->spare[size_class(medium, frame->len)];

	frame->next = *spare;
	*spare = frame;
}

uint64_t link_next_arrival(const struct link *link)
{
	return link->first ? link->first->arrival_ns + link->postponed_ns : EVENT_NEVER;
}

/* Only link_resume() unblocks a link, so that its caller knows of it. */
static void schedule_arrival(struct link *link)
{
	event_schedule(&link->medium->events, &link->arrival,
		       link->blocked ? EVENT_NEVER : link_next_arrival(link));
}

static void enqueue(struct link *link, const uint8_t *bytes, size_t len, uint64_t delay_ns)
{
	struct medium *medium = link->medium;
	struct link_frame **spare = &medium->spare[size_class(medium, len)];
	struct link_frame *frame = *spare;

	if (frame) {
		*spare = frame->next;
		prefetch(*spare);
	} else {
		frame = must_have(medium,
				  malloc(sizeof(*frame) + size_class(medium, len) * LINK_SIZE_STEP));
	}
	frame->next = NULL;
	frame->len = len;
	frame->arrival_ns = medium->events.now + delay_ns - link->postponed_ns;
	link->bytes += len;
	memcpy(frame->bytes, bytes, min_u64(len, medium->kept_bytes));

	if (link->first) {
		link->last->next = frame;
	} else {
		link->first = frame;
		schedule_arrival(link);
	}
	link->last = frame;
}

static struct link_frame *dequeue(struct link *link)
{
	struct link_frame *frame = link->first;

	link->first = frame->next;
	link->bytes -= frame->len;
	schedule_arrival(link);
	return frame;
}

static bool receiver_has_room(const struct link *link)
{
	return !link->to->has_room || link->to->has_room(link->to);
}

static inline void deliver(struct link *link, const uint8_t *frame, size_t len)
{
	if (link->medium->capture && link->captures && link->captures(frame, len))
		capture_frame(link->medium->capture, link->captured_at, frame, len);
	link->to->receive(link->to, link->to_port, frame, len);
}

static inline bool deliver_first(struct link *link)
{
	struct link_frame *frame;

	link->blocked = !receiver_has_room(link);
	if (link->blocked) {
		schedule_arrival(link);
		return false;
	}
	frame = dequeue(link);
	deliver(link, frame->bytes, frame->len);
	recycle(link->medium, frame);
	return true;
}

bool link_has_room(struct link *link)
{
	link->refused = link->blocked || link->bytes >= link->capacity ||
			(link->timing == LINK_DIRECT && !receiver_has_room(link));
	return !link->refused;
}

bool link_resume(struct link *link)
{
	bool moved = false;

	while (link_next_arrival(link) <= link->medium->events.now && deliver_first(link))
		moved = true;
	if (link->refused && link_has_room(link))
		link->reverse->to->wake(link->reverse->to, link->reverse->to_port);
	return moved;
}

/* Frames that have no time on the line come in bursts, and must leave the link as fast. */
static void arrive(struct event *event)
{
	struct link *link = container_of(event, struct link, arrival);

	if (link->timing == LINK_SERIAL)
		deliver_first(link);
	else
		link_resume(link);
}

static void prefetch_arrival(struct event_hint *hint, unsigned int step)
{
	const struct link *link = container_of(hint->event, struct link, arrival);

	if (!link->first) {
		hint->event = NULL;
	} else if (!step) {
		prefetch_bytes(link->first, sizeof(struct link_frame) +
			       min_u64(link->medium->kept_bytes, PREFETCH_FRAME_BYTES));
		prefetch_bytes(link->to, 2 * CACHE_LINE + 1);
	} else if (link->to->prefetch) {
		if (step == 1)
			prefetch(link->first->next);
		hint->frame = link->first->bytes;
		hint->len = link->first->len;
		link->to->prefetch(link->to, link->to_port, hint, step);
	}
}

void link_prefetch(const struct link *link)
{
	prefetch_members(link, arrival, bytes);
}

void link_prefetch_last(const struct link *link)
{
	if (link->first)
		prefetch(link->last);
}

static inline void transmit(void *context, const uint8_t *frame, size_t len)
{
	struct link *link = context;

	if (link->timing == LINK_SERIAL) {
		enqueue(link, frame, len, link->delay_ns + rnic_line_frame_ns(&link->line, len));
		return;
	}
	if (link->pacer)
		rnic_pacer_charge_line(link->pacer, &link->line, link->medium->events.now, len);
	if (link->timing == LINK_DIRECT)
		link->blocked = link->first || !receiver_has_room(link);
	if (link->timing == LINK_DIRECT && !link->blocked)
		deliver(link, frame, len);
	else
		enqueue(link, frame, len, link->delay_ns);
}

static void send_impaired(struct link *link, const uint8_t *frame, size_t len)
{
	struct link_impairment *impairment = link->impairment;
	struct event_queue *events = &link->medium->events;

	impair_frame(&impairment->impair, frame, len);
	if (impairment->impair.held_len)
		event_schedule(events, &impairment->release,
			       events->now + IMPAIR_HOLD_MS * NS_PER_MS);
}

void link_send(struct link *link, const uint8_t *frame, size_t len)
{
	if (link->impairment)
		send_impaired(link, frame, len);
	else
		transmit(link, frame, len);
}

void link_flush(struct link *link)
{
	if (link->impairment)
		impair_release(&link->impairment->impair);
}

static void release(struct event *event)
{
	link_flush(container_of(event, struct link_impairment, release)->link);
}

void link_postpone(struct link *link, uint64_t ns)
{
	link->postponed_ns += ns;
	schedule_arrival(link);
}

void link_cut(struct link *link)
{
	for (; link->first; link->cut_frames++)
		recycle(link->medium, dequeue(link));
	link->blocked = false;
}

void link_init(struct link *link, struct medium *medium, struct endpoint *to, uint32_t to_port)
{
	*link = (struct link){
		.medium = medium, .to = to, .to_port = to_port, .timing = LINK_DIRECT,
		.capacity = SIZE_MAX,
	};
	event_init(&link->arrival, arrive);
	link->arrival.prefetch = prefetch_arrival;
}

void link_free(struct link *link)
{
	free_frames(link->first);
	free(link->impairment);
}

void link_impair(struct link *link, const struct impair_rates *rates, uint64_t seed,
		 unsigned int stream)
{
	link->impairment = medium_allocate(link->medium, 1, sizeof(*link->impairment));
	link->impairment->link = link;
	event_init(&link->impairment->release, release);
	impair_init(&link->impairment->impair, rates, seed, stream, transmit, link);
}

void link_add_counts(const struct link *link, struct impair_counts *sum)
{
	if (link->impairment)
		impair_add_counts(sum, &link->impairment->impair.counts);
}

void link_count_frames(struct link *link, uint64_t frames)
{
	if (link->impairment)
		link->impairment->impair.counts.frames += frames;
}

size_t link_list_events(struct link *link, struct event **events)
{
	events[0] = &link->arrival;
	if (!link->impairment)
		return 1;
	events[1] = &link->impairment->release;
	return 2;
}

/* A frame that is overdue is saved as due now. A length of 0 ends the series. */
static void save_frames(struct marshal *m, const struct link *link)
{
	uint64_t now = link->medium->events.now;

	for (struct link_frame *frame = link->first; frame; frame = frame->next) {
		rnic_marshal_span(m, frame->bytes, marshal_field(m, frame->len));
		rnic_marshal_number(m, max_u64(frame->arrival_ns + link->postponed_ns, now) - now,
				    MARSHAL_MAX_TIME);
	}
	rnic_marshal_number(m, 0, 0);
}

static void load_frames(struct marshal *m, struct link *link)
{
	size_t len;

	while ((len = rnic_marshal_number(m, 0, LINK_MAX_FRAME))) {
		const uint8_t *bytes = rnic_marshal_span(m, NULL, len);
		uint64_t delay_ns = rnic_marshal_number(m, 0, MARSHAL_MAX_TIME);

		if (bytes)
			enqueue(link, bytes, len, delay_ns);
	}
}

void link_snapshot(struct marshal *m, struct link *link)
{
	marshal_field(m, link->dark);
	marshal_up_to(m, link->blocked, !!link->to->has_room);
	marshal_up_to(m, link->refused, !!link->reverse->to->wake);
	marshal_field(m, link->cut_frames);
	if (m->loading)
		load_frames(m, link);
	else
		save_frames(m, link);
	marshal_require(m, link->first || (!link->blocked && link->arrival.at == EVENT_NEVER));
	if (link->impairment)
		impair_snapshot(m, &link->impairment->impair);
}
