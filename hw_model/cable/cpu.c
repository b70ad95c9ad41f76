// SPDX-License-Identifier: GPL-2.0-or-later
#include <sched.h>

#include "cable/bypass.h"
#include "cable/cpu.h"
#include "cable/plug.h"

#define USE_BITS	2

void rnic_cable_announce(struct cable *cable, unsigned int use)
{
	uint32_t word = use ? (uint32_t)sched_getcpu() << USE_BITS | use : 0;

	if (atomic_load(&cable->near->cpu_use) != word)
		atomic_store_explicit(&cable->near->cpu_use, word, memory_order_relaxed);
}

bool rnic_cable_far_is_here(const struct cable *cable, unsigned int uses)
{
	uint32_t word = atomic_load(&bypass_far_end(cable)->cpu_use);

	return word & uses && word >> USE_BITS == (uint32_t)sched_getcpu();
}

void rnic_cable_relax(const struct cable *cable)
{
	/* A switch that sleeps may be woken on any CPU. */
	if (rnic_cable_far_is_here(cable, CABLE_RUNS) ||
	    (rnic_cable_is_relayed(cable) && !atomic_load(&cable->far->cpu_use))) {
		sched_yield();
		return;
	}
#ifdef __x86_64__
	/* The core's other hardware thread may be running a guest. */
	__builtin_ia32_pause();
#endif
}
