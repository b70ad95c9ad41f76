// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "nic/base/trace.h"
#include "nic/port/impair.h"
#include "util/random.h"
#include "wire/ether.h"

/* For a frame's header and the allocator's, which also bounds how many runts are held. */
#define FRAME_OVERHEAD	64

void rnic_impair_init(struct nic_impairment *impairment, struct nic_base *base,
		      enum packet_direction direction)
{
	*impairment = (struct nic_impairment){ .direction = direction, .base = base };
	list_init(&impairment->frames);
	rnic_timer_init(&impairment->timer, NULL);
}

static struct delayed_frame *oldest(const struct nic_impairment *impairment)
{
	return container_of(impairment->frames.next, struct delayed_frame, node);
}

struct delayed_frame *rnic_impair_release(struct nic_impairment *impairment)
{
	struct delayed_frame *frame = oldest(impairment);

	list_remove(&frame->node);
	impairment->count--;
	impairment->memory -= frame->length + FRAME_OVERHEAD;
	rnic_timer_stop(&impairment->timer);
	return frame;
}

void rnic_impair_discard(struct nic_impairment *impairment)
{
	struct list *node = impairment->frames.next;

	while (node != &impairment->frames) {
		struct delayed_frame *frame = container_of(node, struct delayed_frame, node);

		node = node->next;
		free(frame);
	}
	list_init(&impairment->frames);
	impairment->count = 0;
	impairment->memory = 0;
	rnic_timer_stop(&impairment->timer);
}

void rnic_impair_set_delay(struct nic_impairment *impairment, uint64_t ns)
{
	impairment->delay_ns = ns;
	rnic_timer_stop(&impairment->timer);
}

bool rnic_impair_has_room(const struct nic_impairment *impairment)
{
	return impairment->memory + NIC_MAX_FRAME + FRAME_OVERHEAD <= DELAY_MEMORY;
}

/* Adds a frame whose bytes the caller fills in. NULL without memory. */
static struct delayed_frame *hold(struct nic_impairment *impairment, uint64_t since_ns, size_t len)
{
	struct delayed_frame *frame = malloc(sizeof(*frame) + len);

	if (!frame)
		return NULL;
	frame->since_ns = since_ns;
	frame->length = len;
	list_init(&frame->node);
	list_append(&impairment->frames, &frame->node);
	impairment->count++;
	impairment->memory += len + FRAME_OVERHEAD;
	return frame;
}

void rnic_impair_lose(struct nic_impairment *impairment, size_t len, const char *why)
{
	impairment->lost++;
	rnic_trace(impairment->base, NIC_TRACE_DROP, "%s frame of %zu bytes: %s",
		   impairment->direction == PACKET_SENT ? "outgoing" : "incoming", len, why);
}

/* With one seed, the two directions still lose different frames. */
static bool loss_strikes(struct nic_impairment *impairment)
{
	uint64_t draw = random_mix(random_next(&impairment->random) + impairment->direction);

	return draw % LOSS_ALL_PPB < impairment->loss_ppb;
}

static void delay(struct nic_impairment *impairment, const uint8_t *bytes, size_t len)
{
	struct delayed_frame *frame;

	if (!rnic_impair_has_room(impairment)) {
		rnic_impair_lose(impairment, len, "the injected delay holds all that it can");
		return;
	}
	frame = hold(impairment, rnic_now(impairment->base), len);
	if (frame)
		memcpy(frame->bytes, bytes, len);
	else
		rnic_impair_lose(impairment, len, "the host has no memory to delay it");
}

RARE bool rnic_impair_take(struct nic_impairment *impairment, const uint8_t *frame, size_t len)
{
	if (impairment->loss_ppb && loss_strikes(impairment))
		rnic_impair_lose(impairment, len, "a loss was injected");
	else if (impair_delays(impairment))
		delay(impairment, frame, len);
	else
		return false;
	return true;
}

bool rnic_impair_due(struct nic_impairment *impairment)
{
	uint64_t due_ns;

	if (!impairment->count)
		return false;
	due_ns = oldest(impairment)->since_ns + impairment->delay_ns;
	if (!impairment->delay_ns || due_ns <= rnic_now(impairment->base))
		return true;
	rnic_timer_set(impairment->base, &impairment->timer, due_ns);
	return false;
}

/* Returns since when the frame waits, which is not before @least_ns. */
static uint64_t snapshot_frame(struct nic_snapshot *s, struct nic_impairment *impairment,
			       struct delayed_frame *frame, uint64_t least_ns)
{
	uint64_t since_ns = rnic_snapshot_number(s, frame ? frame->since_ns : 0, sizeof(since_ns),
						 INT64_MAX);
	uint32_t len = rnic_snapshot_number(s, frame ? frame->length : 0, sizeof(len),
					    NIC_MAX_FRAME);

	rnic_snapshot_require(s, impairment->direction == PACKET_RECEIVED ||
				 len >= ETHER_MIN_FRAME);
	if (!rnic_snapshot_require(s, since_ns >= least_ns &&
				      (frame || rnic_impair_has_room(impairment))))
		return 0;
	if (!frame)
		frame = hold(impairment, since_ns, len);
	if (rnic_snapshot_allocated(s, frame))
		rnic_snapshot_bytes(s, frame->bytes, len);
	return since_ns;
}

/* The timer is left out: the first run sets it again. */
void rnic_impair_snapshot(struct nic_snapshot *s, struct nic_impairment *impairment)
{
	struct list *node = &impairment->frames;
	uint64_t since_ns = 0;

	snapshot_up_to(s, impairment->delay_ns, FAULT_MAX_NS);
	snapshot_up_to(s, impairment->loss_ppb, LOSS_ALL_PPB);
	snapshot_field(s, impairment->random);
	snapshot_field(s, impairment->lost);
	while (rnic_snapshot_next_node(s, &impairment->frames, &node))
		since_ns = snapshot_frame(s, impairment,
					  snapshot_entry(s, node, struct delayed_frame, node),
					  since_ns);
}
