// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "cable/bell.h"
#include "cable/file.h"
#include "cable/private.h"
#include "cable/tap.h"

#define TIME_MASK	((1ULL << 8 * CABLE_TIME_SIZE) - 1)

struct cable_tap {
	int fd;
	struct cable_file *file;
	uint32_t ticket;	/* only the wait uses this */
	uint64_t begun_ns;
	struct tap_ring {
		uint32_t copied, sent;
		uint32_t peeked_size;
	} rings[2];
};

uint64_t rnic_tap_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void plug_in(struct cable_tap *tap)
{
	struct cable_file *file = tap->file;

	rnic_tap_begin(tap);
	for (unsigned int end = 0; end < 2; end++)
		tap->rings[end].copied = tap->rings[end].sent;
	rnic_tap_end(tap);
	tap->ticket = atomic_load(&file->tap_bell);
	atomic_store(&file->tap_presence, (atomic_load(&file->tap_presence) + 2) | 1);
}

int rnic_tap_open(struct cable_tap **result, const char *path)
{
	struct cable_tap *tap = calloc(1, sizeof(*tap));
	int err;

	if (!tap)
		return -ENOMEM;
	tap->fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);
	if (tap->fd < 0) {
		err = -errno;
		goto free_tap;
	}
	err = rnic_cable_file_lock(tap->fd, CABLE_TAP_BYTE, F_WRLCK);
	if (!err)
		err = rnic_cable_file_map(tap->fd, &tap->file);
	if (err)
		goto close_file;
	plug_in(tap);
	*result = tap;
	return 0;

close_file:
	close(tap->fd);
free_tap:
	free(tap);
	return err;
}

/* Lets the senders go on without the tap, unless another has come since @presence. */
static void remove_tap(struct cable_file *file, uint32_t presence)
{
	if (!(presence & 1) ||
	    !atomic_compare_exchange_strong(&file->tap_presence, &presence, presence + 1))
		return;
	rnic_cable_ring_bell(&file->end[0].bell, CABLE_ROOM);
	rnic_cable_ring_bell(&file->end[1].bell, CABLE_ROOM);
}

void rnic_tap_probe(struct cable *cable)
{
	uint32_t presence = atomic_load(&cable->file->tap_presence);

	if (presence & 1 && !rnic_cable_file_locked_by_another(cable->fd, CABLE_TAP_BYTE))
		remove_tap(cable->file, presence);
}

void rnic_tap_close(struct cable_tap *tap)
{
	remove_tap(tap->file, atomic_load(&tap->file->tap_presence));
	munmap(tap->file, sizeof(*tap->file));
	close(tap->fd);
	free(tap);
}

void rnic_tap_begin(struct cable_tap *tap)
{
	for (unsigned int end = 0; end < 2; end++)
		tap->rings[end].sent = cable_index(atomic_load(&tap->file->end[end].sent));
	tap->begun_ns = rnic_tap_clock();
}

bool rnic_tap_peek(struct cable_tap *tap, unsigned int end, struct tapped_frame *frame)
{
	struct tap_ring *ring = &tap->rings[end];
	uint8_t *record = cable_record(&tap->file->end[end], ring->copied);
	uint64_t stamp = 0, age;

	frame->len = cable_frame_length(record, ring->sent - ring->copied);
	if (!frame->len) {
		ring->copied = ring->sent;
		return false;
	}
	ring->peeked_size = CABLE_RECORD_SIZE(frame->len);
	frame->bytes = record + CABLE_FRAME_OFFSET;
	memcpy(&stamp, record + CABLE_TIME_OFFSET, CABLE_TIME_SIZE);
	age = (tap->begun_ns - le64toh(stamp)) & TIME_MASK;
	frame->sent_ns = age < tap->begun_ns ? tap->begun_ns - age : 0;
	return true;
}

void rnic_tap_consume(struct cable_tap *tap, unsigned int end)
{
	tap->rings[end].copied += tap->rings[end].peeked_size;
	tap->rings[end].peeked_size = 0;
}

void rnic_tap_end(struct cable_tap *tap)
{
	for (unsigned int i = 0; i < 2; i++) {
		struct cable_end *end = &tap->file->end[i];

		if (atomic_exchange(&end->copied, tap->rings[i].copied) != tap->rings[i].copied &&
		    atomic_load(&end->wanted) & CABLE_ROOM) {
			atomic_fetch_and(&end->wanted, ~CABLE_ROOM);
			rnic_cable_ring_bell(&end->bell, CABLE_ROOM);
		}
	}
}

void rnic_tap_wait(struct cable_tap *tap, uint32_t bytes, int64_t timeout_ns)
{
	struct cable_file *file = tap->file;

	atomic_store(&file->tap_wanted, bytes);
	if (cable_tap_backlog(&file->end[0]) < bytes && cable_tap_backlog(&file->end[1]) < bytes)
		rnic_cable_await_bell(&file->tap_bell, tap->ticket, CABLE_ANY_EVENT, timeout_ns);
	tap->ticket = atomic_load(&file->tap_bell);
	atomic_store(&file->tap_wanted, 0);
}

void rnic_tap_kick(struct cable_tap *tap)
{
	rnic_cable_ring_bell(&tap->file->tap_bell, CABLE_ANY_EVENT);
}
