// SPDX-License-Identifier: GPL-2.0-only
/* Derives a round's messages from the options and a seed. */
#include <stdlib.h>

#include "check.h"
#include "pattern.h"
#include "traffic.h"

/* Messages are windows on one pool of random bytes, which start anywhere in this many. */
#define POOL_STARTS 65521

struct planner {
	const struct options *options;
	uint64_t random;
	struct message *next;
	size_t requester_cursor;
	size_t responder_cursor;
};

static size_t messages_per_size(const struct options *options)
{
	return __builtin_popcount(options->operations) + !!(options->operations & 1U << OP_FENCE);
}

size_t plan_messages_per_qp(const struct options *options)
{
	return messages_per_size(options) * options->size_count;
}

size_t plan_arena_bytes(const struct options *options)
{
	size_t bytes = 0;

	for (size_t i = 0; i < options->size_count; i++)
		bytes += options->sizes[i] + options->sges * GAP_BYTES;
	return bytes * messages_per_size(options) * options->qps;
}

static const uint8_t *pool(const struct options *options)
{
	static uint8_t *bytes;
	size_t largest = 0;

	if (bytes)
		return bytes;
	for (size_t i = 0; i < options->size_count; i++)
		if (options->sizes[i] > largest)
			largest = options->sizes[i];
	bytes = allocate(largest + POOL_STARTS, 1);
	random_fill(bytes, largest + POOL_STARTS, 0);
	return bytes;
}

static unsigned int maybe(struct planner *planner, unsigned int flag)
{
	return random_below(&planner->random, 2) ? flag : 0;
}

static void place_at_responder(struct planner *planner, struct message *message)
{
	size_t pieces = 1;

	if (is_send(message))
		pieces += random_below(&planner->random, planner->options->sges);
	layout_make(&message->responder, message->length, pieces, &planner->responder_cursor,
		    &planner->random);
}

static struct message *add_message(struct planner *planner, enum ibv_wr_opcode opcode,
				   size_t length)
{
	struct message *message = planner->next++;

	message->opcode = opcode;
	message->length = length;
	message->data = pool(planner->options) + random_below(&planner->random, POOL_STARTS);
	message->immediate = random_next(&planner->random);
	message->flags = maybe(planner, IBV_SEND_SIGNALED);
	if (takes_receive(message))
		message->flags |= maybe(planner, IBV_SEND_SOLICITED);
	if (opcode != IBV_WR_RDMA_READ && length <= MAX_INLINE)
		message->flags |= maybe(planner, IBV_SEND_INLINE);

	layout_make(&message->requester, length,
		    1 + random_below(&planner->random, planner->options->sges),
		    &planner->requester_cursor, &planner->random);
	place_at_responder(planner, message);
	return message;
}

static void add_operation(struct planner *planner, enum operation operation, size_t length)
{
	static const enum ibv_wr_opcode opcodes[OPERATIONS] = {
		[OP_SEND] = IBV_WR_SEND,	[OP_SEND_IMM] = IBV_WR_SEND_WITH_IMM,
		[OP_WRITE] = IBV_WR_RDMA_WRITE,	[OP_WRITE_IMM] = IBV_WR_RDMA_WRITE_WITH_IMM,
		[OP_READ] = IBV_WR_RDMA_READ,	[OP_FENCE] = IBV_WR_RDMA_READ,
	};
	const struct message *first = add_message(planner, opcodes[operation], length);

	if (operation == OP_FENCE) {
		struct message *echo = planner->next++;

		*echo = *first;
		echo->opcode = IBV_WR_RDMA_WRITE;
		echo->flags |= IBV_SEND_FENCE;
		place_at_responder(planner, echo);
	}
}

/* Adds every pairing of operation and size, shuffled. */
static void add_qp(struct planner *planner)
{
	const struct options *options = planner->options;
	size_t pairings[OPERATIONS * MAX_SIZES] = {};
	size_t count = OPERATIONS * options->size_count;

	for (size_t i = 0; i < count; i++) {
		size_t other = random_below(&planner->random, i + 1);

		pairings[i] = pairings[other];
		pairings[other] = i;
	}
	for (size_t i = 0; i < count; i++) {
		enum operation operation = pairings[i] % OPERATIONS;

		if (options->operations & 1U << operation)
			add_operation(planner, operation, options->sizes[pairings[i] / OPERATIONS]);
	}
	planner->next[-1].flags |= IBV_SEND_SIGNALED;
}

/* Replaces what @plan held. */
void plan_make(struct plan *plan, const struct options *options, uint64_t seed)
{
	struct planner planner = { .options = options, .random = seed };

	free(plan->messages);
	plan->per_qp = plan_messages_per_qp(options);
	plan->count = plan->per_qp * options->qps;
	plan->messages = allocate(plan->count, sizeof(*plan->messages));
	planner.next = plan->messages;
	for (size_t qp = 0; qp < options->qps; qp++)
		add_qp(&planner);
}
