// SPDX-License-Identifier: GPL-2.0-or-later
/* One direction of a cable. Every RoCE frame that enters it is checked. */
#include "link.h"

#define DEFAULT_CAPACITY	64

void test_link_init(struct test_link *link)
{
	*link = (struct test_link){ .capacity = DEFAULT_CAPACITY };
	STAILQ_INIT(&link->queued);
	STAILQ_INIT(&link->held);
	STAILQ_INIT(&link->unread);
	STAILQ_INIT(&link->read);
}

static struct sent_frame *pop(struct sent_frames *frames)
{
	struct sent_frame *frame = STAILQ_FIRST(frames);

	if (frame)
		STAILQ_REMOVE_HEAD(frames, next);
	return frame;
}

static void free_frames(struct sent_frames *frames)
{
	struct sent_frame *frame = STAILQ_FIRST(frames);

	while (frame) {
		struct sent_frame *after = STAILQ_NEXT(frame, next);

		free(frame);
		frame = after;
	}
	STAILQ_INIT(frames);
}

void link_clear_log(struct test_link *link)
{
	free_frames(&link->unread);
	free_frames(&link->read);
}

void test_link_free(struct test_link *link)
{
	link_clear_log(link);
	free_frames(&link->queued);
	free_frames(&link->held);
}

static struct sent_frame *append(struct sent_frames *frames, const uint8_t *bytes, size_t len)
{
	struct sent_frame *frame = calloc(1, sizeof(*frame) + len);

	require(frame);
	frame->len = len;
	memcpy(frame->bytes, bytes, len);
	STAILQ_INSERT_TAIL(frames, frame, next);
	return frame;
}

static struct sent_frame *launch(struct test_link *link, const uint8_t *bytes, size_t len)
{
	link->in_flight++;
	return append(&link->queued, bytes, len);
}

void test_link_send(struct test_link *link, const uint8_t *bytes, size_t len)
{
	struct sent_frame *frame = append(&link->unread, bytes, len);

	frame->number = link->sent++;
	frame->is_roce = !link->unchecked && frame_parse(frame->bytes, len, &frame->roce);

	switch (link->filter ? link->filter(frame, link->context) : FRAME_PASS) {
	case FRAME_DROP:
		return;
	case FRAME_HOLD:
		append(&link->held, bytes, len);
		return;
	case FRAME_CORRUPT:
		/* Before the ICRC and after the fields that it leaves out. */
		launch(link, bytes, len)->bytes[len - 5] ^= 1 << frame->number % 8;
		break;
	case FRAME_DUPLICATE:
		launch(link, bytes, len);
		/* fallthrough */
	case FRAME_PASS:
		launch(link, bytes, len);
		break;
	}
	STAILQ_FOREACH(frame, &link->held, next)
		link->in_flight++;
	STAILQ_CONCAT(&link->queued, &link->held);
}

struct sent_frame *link_arrival(struct test_link *link)
{
	if (link->stalled || !link->in_flight)
		return NULL;
	link->in_flight--;
	return pop(&link->queued);
}

const struct sent_frame *link_read_log(struct test_link *link)
{
	struct sent_frame *frame = pop(&link->unread);

	if (frame)
		STAILQ_INSERT_TAIL(&link->read, frame, next);
	return frame;
}

enum link_action link_drop_all(const struct sent_frame *frame, void *context)
{
	(void)frame;
	(void)context;
	return FRAME_DROP;
}
