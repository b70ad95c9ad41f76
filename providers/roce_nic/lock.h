/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The data path's spin lock, which costs no atomic operation in a process with one thread. */
#ifndef ROCE_NIC_LOCK_H
#define ROCE_NIC_LOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/single_threaded.h>

struct rnic_lock {
	pthread_spinlock_t spin;
	bool taken;		/* the holder did lock @spin */
};

static inline void rnic_lock_init(struct rnic_lock *lock)
{
	pthread_spin_init(&lock->spin, PTHREAD_PROCESS_PRIVATE);
	lock->taken = false;
}

static inline void rnic_lock_destroy(struct rnic_lock *lock)
{
	pthread_spin_destroy(&lock->spin);
}

/* A lone thread stays alone until it unlocks, since no holder starts a thread. */
static inline void rnic_lock(struct rnic_lock *lock)
{
	if (__libc_single_threaded)
		return;
	pthread_spin_lock(&lock->spin);
	lock->taken = true;
}

static inline void rnic_unlock(struct rnic_lock *lock)
{
	if (!lock->taken)
		return;
	lock->taken = false;
	pthread_spin_unlock(&lock->spin);
}

#endif /* ROCE_NIC_LOCK_H */
