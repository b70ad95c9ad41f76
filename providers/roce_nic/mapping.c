// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Maps doorbell pages and device memory, which the kernel keeps out of a child.
 * There, plain memory takes their place, so that nothing else gets the addresses.
 */
#include <sys/mman.h>

#include "roce_nic.h"

static pthread_mutex_t mappings_lock = PTHREAD_MUTEX_INITIALIZER;	/* guards @mappings */
static LIST_HEAD(mappings);

static void lock_mappings(void)
{
	pthread_mutex_lock(&mappings_lock);
}

static void unlock_mappings(void)
{
	pthread_mutex_unlock(&mappings_lock);
}

/* If this fails, others may get the addresses, which are then never mapped or unmapped. */
static void map_plain(struct rnic_mapping *mapping)
{
	if (mmap(mapping->base, mapping->length, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		mapping->length = 0;
}

static void replace_in_child(void)
{
	struct rnic_mapping *mapping;

	list_for_each(&mappings, mapping, node) {
		map_plain(mapping);
		mapping->inherited = true;
	}
	unlock_mappings();
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(lock_mappings, unlock_mappings, replace_in_child);
}

static void *map_device(const struct rnic_mapping *mapping, int flags)
{
	return mmap(mapping->base, mapping->length, PROT_READ | PROT_WRITE, MAP_SHARED | flags,
		    mapping->fd, (off_t)mapping->offset);
}

int rnic_map(struct rnic_mapping *mapping, int fd, uint64_t offset, size_t length)
{
	int err = 0;

	*mapping = (struct rnic_mapping){ .length = length, .offset = offset, .fd = fd };
	lock_mappings();
	mapping->base = map_device(mapping, 0);
	if (mapping->base == MAP_FAILED)
		err = errno;
	else
		list_add(&mappings, &mapping->node);
	unlock_mappings();
	return err;
}

/* For a child that goes on with what its parent opened, as a daemon does. */
int rnic_map_if_inherited(struct rnic_mapping *mapping)
{
	int err = 0;

	if (!__atomic_load_n(&mapping->inherited, __ATOMIC_ACQUIRE))
		return 0;

	lock_mappings();
	if (mapping->inherited && map_device(mapping, MAP_FIXED) == MAP_FAILED) {
		err = errno;
		/* The kernel unmapped what was there before it asked the driver. */
		map_plain(mapping);
	} else {
		__atomic_store_n(&mapping->inherited, false, __ATOMIC_RELEASE);
	}
	unlock_mappings();
	return err;
}

void rnic_unmap(struct rnic_mapping *mapping)
{
	lock_mappings();
	list_del(&mapping->node);
	munmap(mapping->base, mapping->length);
	unlock_mappings();
}
