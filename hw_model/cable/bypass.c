// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cable/bell.h"
#include "cable/bypass.h"
#include "cable/file.h"

/* As many as a switch can have ends. */
#define MOST_PARTNERS	512

/* It stays mapped as long as the cable, since threads that wait may be looking at it. */
struct bypass_mapping {
	struct bypass_mapping *next;
	struct cable_identity identity;
	struct cable_file *file;
};

/* The switch is not trusted, so this opens nothing but a cable in the same folder. */
static struct cable_file *map_sibling(const struct cable *cable, const struct bypass_offer *offer)
{
	char name[sizeof(cable->file->bypass_name)];
	struct cable_file *file = NULL;
	struct cable_identity found;
	char *path;
	int fd;

	memcpy(name, cable->file->bypass_name, sizeof(name));
	if (!memchr(name, 0, sizeof(name)) || strchr(name, '/') ||
	    asprintf(&path, "%.*s%s", (int)(basename(cable->path) - cable->path), cable->path,
		     name) < 0)
		return NULL;
	fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK);
	free(path);
	if (fd < 0)
		return NULL;
	if (rnic_cable_file_identify(fd, &found) && !memcmp(&found, &offer->identity, sizeof(found)))
		rnic_cable_file_map(fd, &file);
	close(fd);
	return file;
}

static struct cable_file *find_partner(struct cable *cable, const struct bypass_offer *offer)
{
	struct bypass_mapping *mapping, **link = &cable->bypass.mappings;
	unsigned int count = 0;

	for (; *link; link = &(*link)->next, count++)
		if (!memcmp(&(*link)->identity, &offer->identity, sizeof(offer->identity)))
			return (*link)->file;
	mapping = count < MOST_PARTNERS ? malloc(sizeof(*mapping)) : NULL;
	if (!mapping)
		return NULL;
	*mapping = (struct bypass_mapping){ NULL, offer->identity, map_sibling(cable, offer) };
	if (!mapping->file) {
		free(mapping);
		return NULL;
	}
	*link = mapping;
	return mapping->file;
}

/* An offer that is not accepted lapses, and the frames go on through the switch. */
static __attribute__((noinline)) void consider(struct cable *cable, uint32_t number)
{
	const struct bypass_grant *shared = cable_grant(cable);
	struct cable_file *partner;

	cable->bypass.considered = number;
	cable->bypass.accepted = 0;
	cable->bypass.offer = shared->offer;
	atomic_thread_fence(memory_order_acquire);
	if (!number || atomic_load(&shared->offered) != number || cable->side != CABLE_NIC_END)
		return;
	partner = find_partner(cable, &cable->bypass.offer);
	if (!partner)
		return;
	cable->bypass.partner = partner;
	cable->bypass.partner_sent = 0;
	cable->bypass.accepted = number;
	atomic_store(&cable_use(cable)->accepted, number);
}

static void give_back(struct cable_end *reader, uint32_t received)
{
	if (atomic_compare_exchange_strong(&reader->received, &received, cable_index(received)))
		rnic_cable_ring_bell(&reader->bell, CABLE_ANY_EVENT);
}

static void count_frame(struct bypass_use *shared, uint32_t length)
{
	atomic_store_explicit(&shared->bytes, shared->bytes + length, memory_order_relaxed);
	atomic_store_explicit(&shared->frames, shared->frames + 1, memory_order_release);
}

/*
 * The switch can close the bypass at any time, without waiting for a NIC that may be stopped. So
 * this copies the frame first, and has it only if it can then still move the index past it.
 */
static const uint8_t *take(struct cable *cable, struct cable_file *partner, size_t *len)
{
	struct cable_end *sender = &partner->end[CABLE_NIC_END];
	struct cable_end *reader = &partner->end[CABLE_SWITCH_END];
	uint32_t received = atomic_load(&reader->received), index = cable_index(received);
	uint8_t *record = cable_record(sender, index), *frame = cable->taken + CABLE_FRAME_OFFSET;
	struct bypass_reader *own = &cable->bypass;
	uint32_t backlog, length;

	/* In this order: the index is ours if the bypass is, and the switch's frames are older. */
	if (!(received & CABLE_BYPASSED) || !bypass_partner(cable) ||
	    rnic_cable_far_sent(cable) != cable->received)
		return NULL;
	if (own->next != index || own->partner_sent == index || !own->partner_sent) {
		own->partner_sent = cable_index(atomic_load(&sender->sent));
		if (own->partner_sent == index)
			return NULL;
		atomic_store_explicit(&reader->receiving_cpu, sched_getcpu(), memory_order_relaxed);
	}
	backlog = own->partner_sent - index;
	length = cable_frame_length(record, backlog);
	cable_prefetch(sender, &own->prefetched, index, CABLE_RECORD_SIZE(length), backlog);
	memcpy(cable->taken, record, CABLE_RECORD_SIZE(length));
	if (length > own->offer.longest || !bypass_matches(&own->offer.match, frame, length)) {
		give_back(reader, received);
		return NULL;
	}
	own->next = index + CABLE_RECORD_SIZE(length);
	if (!atomic_compare_exchange_strong(&reader->received, &received, own->next | CABLE_BYPASSED))
		return NULL;
	count_frame(cable_use(cable), length);
	*len = length;
	return frame;
}

const uint8_t *rnic_bypass_take(struct cable *cable, size_t *len)
{
	uint32_t offered = atomic_load(&cable_grant(cable)->offered);

	if (offered != cable->bypass.considered)
		consider(cable, offered);
	return cable->bypass.accepted ? take(cable, cable->bypass.partner, len) : NULL;
}

void rnic_bypass_free(struct cable *cable)
{
	for (struct bypass_mapping *mapping = cable->bypass.mappings, *next; mapping; mapping = next) {
		next = mapping->next;
		munmap(mapping->file, sizeof(*mapping->file));
		free(mapping);
	}
}
