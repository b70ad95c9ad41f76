// SPDX-License-Identifier: GPL-2.0-or-later
/* Opening a cable's file, and knowing which ends are there. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cable/plug.h"
#include "cable/private.h"
#include "cable/ring.h"
#include "cable/wait.h"

static struct flock end_lock(unsigned int side, short type)
{
	return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = side, .l_len = 1 };
}

static int size_file(int fd)
{
	const off_t size = sizeof(struct cable_file);
	struct stat st;

	if (fstat(fd, &st))
		return -errno;
	if (!S_ISREG(st.st_mode) || (st.st_size && st.st_size != size))
		return -EPROTO;
	if (ftruncate(fd, size))
		return -errno;
	/* A full file system then fails here, and not with SIGBUS under traffic. */
	if (fallocate(fd, 0, 0, size) && errno != EOPNOTSUPP)
		return -errno;
	return 0;
}

static int map_file(struct cable *cable)
{
	struct flock lock = end_lock(cable->side, F_WRLCK);
	struct cable_file *file;
	uint32_t format = 0;
	int err;

	if (fcntl(cable->fd, F_OFD_SETLK, &lock))
		return errno == EAGAIN || errno == EACCES ? -EBUSY : -errno;
	err = size_file(cable->fd);
	if (err)
		return err;

	file = mmap(NULL, sizeof(*file), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
		    cable->fd, 0);
	if (file == MAP_FAILED)
		return -errno;
	if (!atomic_compare_exchange_strong(&file->format, &format, CABLE_FORMAT) &&
	    format != CABLE_FORMAT) {
		munmap(file, sizeof(*file));
		return -EPROTO;
	}

	cable->file = file;
	cable->near = &file->end[cable->side];
	cable->far = &file->end[!cable->side];
	return 0;
}

static void plug_in(struct cable *cable)
{
	struct cable_end *near = cable->near;
	uint32_t presence = atomic_load(&near->presence);

	cable->sent = atomic_load(&near->sent) & ~(CABLE_LINE - 1);
	cable->published = cable->sent;
	cable->far_received = atomic_load(&cable->far->received);

	/* What was sent to an earlier user of this end is not for us. */
	cable->far_sent = presence ? rnic_cable_far_sent(cable) : 0;
	cable->received = cable->far_sent;
	atomic_store(&near->received, cable->far_sent);

	cable->window_start = cable->sent;
	cable->far_sent_at_start = cable->far_sent;
	rnic_cable_shorten(cable, false);
	atomic_store(&near->dark, false);

	cable->plugged = true;
	atomic_store(&near->presence, (presence + 2) | 1);
	rnic_cable_ring_bell(cable->far, CABLE_ANY_EVENT);
}

int rnic_cable_open(struct cable **result, const char *path, unsigned int end)
{
	struct cable *cable;
	int err;

	if (end > 1)
		return -EINVAL;
	cable = aligned_alloc(alignof(struct cable), sizeof(*cable));
	if (!cable)
		return -ENOMEM;
	*cable = (struct cable){ .side = end };

	cable->fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);
	if (cable->fd < 0) {
		err = -errno;
		goto free_cable;
	}
	err = map_file(cable);
	if (err)
		goto close_file;

	plug_in(cable);
	rnic_cable_probe(cable);
	*result = cable;
	return 0;

close_file:
	close(cable->fd);
free_cable:
	free(cable);
	return err;
}

const char *rnic_cable_strerror(int err)
{
	switch (err) {
	case -EBUSY:
		return "that end of the cable is in use";
	case -EPROTO:
		return "neither an empty file nor a cable of this version";
	default:
		return strerror(-err);
	}
}

void rnic_cable_unplug(struct cable *cable)
{
	struct flock lock = end_lock(cable->side, F_UNLCK);

	if (!atomic_exchange(&cable->plugged, false))
		return;
	atomic_fetch_add(&cable->near->presence, 1);
	rnic_cable_ring_bell(cable->far, CABLE_ANY_EVENT);
	rnic_cable_kick(cable);
	fcntl(cable->fd, F_OFD_SETLK, &lock);
}

void rnic_cable_close(struct cable *cable)
{
	rnic_cable_unplug(cable);
	munmap(cable->file, sizeof(*cable->file));
	close(cable->fd);
	free(cable);
}

bool rnic_cable_link_up(const struct cable *cable)
{
	return (atomic_load(&cable->far->presence) & 1) && !atomic_load(&cable->far->dark);
}

void rnic_cable_set_dark(struct cable *cable, bool dark)
{
	atomic_store(&cable->near->dark, dark);
	rnic_cable_ring_bell(cable->far, CABLE_ANY_EVENT);
}

void rnic_cable_probe(struct cable *cable)
{
	struct flock lock = end_lock(!cable->side, F_WRLCK);
	uint32_t presence = atomic_load(&cable->far->presence);

	if (!(presence & 1) || fcntl(cable->fd, F_OFD_GETLK, &lock) || lock.l_type != F_UNLCK)
		return;
	/* This fails, as it should, if a new user has just taken the end. */
	if (atomic_compare_exchange_strong(&cable->far->presence, &presence, presence + 1))
		rnic_cable_kick(cable);
}
