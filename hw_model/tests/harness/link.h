/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One direction of a cable: bounded, logged, and as faulty as a test wants. */
#ifndef HARNESS_LINK_H
#define HARNESS_LINK_H

#include <sys/queue.h>

#include "frame.h"

struct sent_frame {
	STAILQ_ENTRY(sent_frame) next;
	size_t number;		/* from 0, in the order sent */
	bool is_roce;
	struct roce roce;
	size_t len;
	uint8_t bytes[];
};

STAILQ_HEAD(sent_frames, sent_frame);

enum link_action {
	FRAME_PASS,
	FRAME_DROP,
	FRAME_CORRUPT,
	FRAME_DUPLICATE,
	FRAME_HOLD,		/* until the next frame that passes */
};

typedef enum link_action link_filter_fn(const struct sent_frame *frame, void *context);

struct test_link {
	size_t capacity;	/* in frames */
	bool stalled;		/* the receiver takes nothing */
	bool unchecked;		/* the log parses nothing */
	link_filter_fn *filter;	/* without one, all pass */
	void *context;

	size_t sent;
	size_t in_flight;
	struct sent_frames queued, held;
	struct sent_frames unread, read;	/* the log, of frames as they were sent */
};

void test_link_init(struct test_link *link);
void test_link_free(struct test_link *link);
void test_link_send(struct test_link *link, const uint8_t *bytes, size_t len);
/* The next frame to arrive, for the caller to free; or NULL. */
struct sent_frame *link_arrival(struct test_link *link);

/* The next frame in the log, valid until the log is cleared; or NULL. */
const struct sent_frame *link_read_log(struct test_link *link);
void link_clear_log(struct test_link *link);

/* A filter that lets no frame pass. */
enum link_action link_drop_all(const struct sent_frame *frame, void *context);

#endif /* HARNESS_LINK_H */
