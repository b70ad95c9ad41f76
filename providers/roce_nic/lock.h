/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The data path's spin lock, which costs no atomic operation where there is one thread. */
#ifndef ROCE_NIC_LOCK_H
#define ROCE_NIC_LOCK_H

#include <stdbool.h>
#include <sys/single_threaded.h>

/* Ready for use when zeroed. */
struct rnic_lock {
	bool held;
	bool unshared;		/* the application has promised one thread at a time */
};

static inline bool rnic_lock_is_needless(const struct rnic_lock *lock)
{
	return __libc_single_threaded || lock->unshared;
}

static inline void rnic_cpu_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
	__builtin_ia32_pause();
#endif
}

static inline void rnic_lock(struct rnic_lock *lock)
{
	/* Still marked, since the application may start a thread inside a batch or a poll. */
	if (__builtin_expect(rnic_lock_is_needless(lock), 1)) {
		lock->held = true;
		return;
	}
	while (__atomic_exchange_n(&lock->held, true, __ATOMIC_ACQUIRE))
		while (__atomic_load_n(&lock->held, __ATOMIC_RELAXED))
			rnic_cpu_relax();
}

static inline void rnic_unlock(struct rnic_lock *lock)
{
	__atomic_store_n(&lock->held, false, __ATOMIC_RELEASE);
}

#endif /* ROCE_NIC_LOCK_H */
