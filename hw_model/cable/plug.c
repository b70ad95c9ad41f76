// SPDX-License-Identifier: GPL-2.0-or-later
/* Opening a cable's file, and knowing which ends are there. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cable/bell.h"
#include "cable/bypass.h"
#include "cable/file.h"
#include "cable/plug.h"
#include "cable/ring.h"
#include "cable/tap.h"
#include "cable/wait.h"

static int set_lock(const struct cable *cable, unsigned int byte, short type)
{
	return rnic_cable_file_lock(cable->fd, byte, type);
}

static bool locked_by_another(const struct cable *cable, unsigned int byte)
{
	return rnic_cable_file_locked_by_another(cable->fd, byte);
}

/* Sends on from where the file says, and receives from the index @received. */
static void adopt_rings(struct cable *cable, uint32_t received)
{
	struct cable_end *near = cable->near;

	/* A switch that was killed may have left a bypass. */
	if (cable->side == CABLE_SWITCH_END)
		cable_withdraw_grant(cable);
	cable->sent = cable_index(atomic_load(&near->sent));
	cable->published = cable->sent;
	cable->far_received = cable_index(atomic_load(&cable->far->received));

	cable->far_sent = cable_index(received);
	cable->received = cable->far_sent;
	atomic_store(&near->received, cable->far_sent);

	cable->window_start = cable->sent;
	cable->far_sent_at_start = cable->far_sent;
	atomic_store(&near->shortened, cable->shortened);
	atomic_store(&near->dark, cable->dark);
	atomic_store(&near->relays, cable->relays);
	cable->plugged = true;
}

static void plug_in(struct cable *cable)
{
	uint32_t presence = atomic_load(&cable->near->presence);

	/* What was sent to an earlier user of this end is not for us. */
	adopt_rings(cable, presence ? rnic_cable_far_sent(cable) : 0);
	atomic_store(&cable->near->presence, (presence + 2) | 1);
	rnic_cable_ring_bell(&cable->far->bell, CABLE_ANY_EVENT);
}

/* Returns false if the end's last user has left it, and so there is nobody to succeed. */
static bool succeed(struct cable *cable)
{
	uint32_t presence = atomic_load(&cable->near->presence);

	/* The new value defeats a probe that found the end empty just before we came. */
	if (!(presence & 1) ||
	    !atomic_compare_exchange_strong(&cable->near->presence, &presence, presence + 2))
		return false;
	adopt_rings(cable, atomic_load(&cable->near->received));
	/* The last user may have sent a whole window since it listened. */
	cable->window_start = cable->sent - CABLE_WINDOW;
	cable->far_sent_at_start = rnic_cable_far_sent(cable);
	rnic_cable_ring_bell(&cable->far->bell, CABLE_ANY_EVENT);
	return true;
}

int rnic_cable_take(struct cable *cable)
{
	int err;

	if (cable->plugged)
		return 0;
	err = set_lock(cable, CABLE_HOLDER_BYTE(cable->side), F_WRLCK);
	if (!err && !succeed(cable))
		plug_in(cable);
	return err;
}

void rnic_cable_stand_by(struct cable *cable)
{
	if (!atomic_exchange(&cable->plugged, false))
		return;
	rnic_cable_publish(cable);
	rnic_cable_notify(cable);
	set_lock(cable, CABLE_HOLDER_BYTE(cable->side), F_UNLCK);
}

bool rnic_cable_plugged(const struct cable *cable)
{
	return atomic_load_explicit(&cable->plugged, memory_order_relaxed);
}

static int open_file(struct cable **result, const char *path, unsigned int end, bool hold)
{
	struct cable *cable;
	int err;

	if (end > 1)
		return -EINVAL;
	cable = aligned_alloc(alignof(struct cable), sizeof(*cable));
	if (!cable)
		return -ENOMEM;
	*cable = (struct cable){ .side = end, .path = strdup(path) };

	cable->fd = cable->path ? open(path, O_RDWR | O_CLOEXEC | O_NOCTTY) : -1;
	if (cable->fd < 0) {
		err = -errno;
		goto free_cable;
	}
	err = hold ? set_lock(cable, CABLE_HOLDER_BYTE(end), F_WRLCK) : 0;
	if (!err)
		err = set_lock(cable, CABLE_USERS_BYTE(end), F_RDLCK);
	if (!err)
		err = rnic_cable_file_map(cable->fd, &cable->file);
	if (err)
		goto close_file;
	cable->near = &cable->file->end[end];
	cable->far = &cable->file->end[!end];
	*result = cable;
	return 0;

close_file:
	close(cable->fd);
free_cable:
	free(cable->path);
	free(cable);
	return err;
}

int rnic_cable_open(struct cable **cable, const char *path, unsigned int end)
{
	int err = open_file(cable, path, end, true);

	if (err)
		return err;
	plug_in(*cable);
	rnic_cable_probe(*cable);
	return 0;
}

int rnic_cable_open_standby(struct cable **cable, const char *path, unsigned int end)
{
	int err = open_file(cable, path, end, false);

	/* So that whichever end runs first finds a link. If this fails, a later take may work. */
	if (!err && !(atomic_load(&(*cable)->near->presence) & 1))
		rnic_cable_take(*cable);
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

/* Marks an end that is there, but has no other user, as absent. Returns true if it was such. */
static bool clear_if_deserted(struct cable *cable, unsigned int side)
{
	_Atomic uint32_t *shared = &cable->file->end[side].presence;
	uint32_t presence = atomic_load(shared);

	/* The exchange fails, as it should, if a new user has just taken the end. */
	return (presence & 1) && !locked_by_another(cable, CABLE_HOLDER_BYTE(side)) &&
	       !locked_by_another(cable, CABLE_USERS_BYTE(side)) &&
	       atomic_compare_exchange_strong(shared, &presence, presence + 1);
}

void rnic_cable_unplug(struct cable *cable)
{
	/* First, so that of two users who leave at once, one finds the end deserted. */
	set_lock(cable, CABLE_USERS_BYTE(cable->side), F_UNLCK);
	if (atomic_exchange(&cable->plugged, false))
		atomic_fetch_add(&cable->near->presence, 1);
	else
		clear_if_deserted(cable, cable->side);
	rnic_cable_ring_bell(&cable->far->bell, CABLE_ANY_EVENT);
	rnic_cable_kick(cable);
	set_lock(cable, CABLE_HOLDER_BYTE(cable->side), F_UNLCK);
}

void rnic_cable_close(struct cable *cable)
{
	rnic_cable_unplug(cable);
	munmap(cable->file, sizeof(*cable->file));
	rnic_bypass_free(cable);
	close(cable->fd);
	free(cable->path);
	free(cable);
}

bool rnic_cable_link_up(const struct cable *cable)
{
	return (atomic_load(&cable->far->presence) & 1) && !atomic_load(&cable->far->dark);
}

void rnic_cable_set_dark(struct cable *cable, bool dark)
{
	cable->dark = dark;
	if (!cable->plugged)
		return;
	atomic_store(&cable->near->dark, dark);
	rnic_cable_ring_bell(&cable->far->bell, CABLE_ANY_EVENT);
}

void rnic_cable_set_relaying(struct cable *cable)
{
	cable->relays = true;
	if (cable->plugged)
		atomic_store(&cable->near->relays, true);
}

bool rnic_cable_is_relayed(const struct cable *cable)
{
	return atomic_load(&cable->far->relays) && !bypass_partner(cable);
}

void rnic_cable_probe(struct cable *cable)
{
	if (cable->plugged)
		rnic_tap_probe(cable);
	if (cable->plugged && clear_if_deserted(cable, !cable->side))
		rnic_cable_kick(cable);
}
