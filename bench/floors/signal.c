// SPDX-License-Identifier: GPL-2.0-only
/*
 * The least that a small message can take between two guests. Each of two processes has a
 * thread that spins, as a polling guest does, and they signal each other in turn.
 *
 *   spin    by writing the cache line that the other spins on
 *   wake    by waking a thread of the other that sleeps on a futex, which writes that line
 */
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cable/cable.h"
#include "cable/wait.h"
#include "check.h"
#include "measure.h"

#define CACHE_LINE	64

struct side {
	_Alignas(CACHE_LINE) atomic_uint futex;
	_Alignas(CACHE_LINE) atomic_uint delivered;
};

static bool waking;

static void *deliver(void *context)
{
	struct side *side = context;

	rnic_cable_shorten_slice();
	for (unsigned int seen = 0;; side->delivered = seen) {
		syscall(SYS_futex, &side->futex, FUTEX_WAIT, seen, NULL, NULL, 0);
		seen = side->futex;
	}
	return NULL;
}

/* Two spinners on one CPU would measure the scheduler's time slice. */
static void keep_to_half_of_the_cpus(int half)
{
	cpu_set_t cpus;

	CHECK_OK(sched_getaffinity(0, sizeof(cpus), &cpus));
	for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus) && seen++ % 2 != half)
			CPU_CLR(cpu, &cpus);
	if (CPU_COUNT(&cpus))
		CHECK_OK(sched_setaffinity(0, sizeof(cpus), &cpus));
}

static void start_side(struct side *sides, int index)
{
	pthread_t thread;

	if (waking)
		CHECK_OK(pthread_create(&thread, NULL, deliver, &sides[index]));
	keep_to_half_of_the_cpus(index);
}

static unsigned int ring(struct side *side)
{
	static unsigned int count;

	atomic_store_explicit(waking ? &side->futex : &side->delivered, ++count,
			      memory_order_release);
	if (waking)
		syscall(SYS_futex, &side->futex, FUTEX_WAKE, 1, NULL, NULL, 0);
	return count;
}

static void spin_until(const struct side *side, unsigned int count)
{
	while (side->delivered != count)
		;
}

static void exchange(void *context)
{
	struct side *sides = context;

	spin_until(&sides[0], ring(&sides[1]));
}

static _Noreturn void echo(struct side *sides)
{
	CHECK_OK(prctl(PR_SET_PDEATHSIG, SIGKILL));
	start_side(sides, 1);
	for (unsigned int count = 0;; count = ring(&sides[0]))
		spin_until(&sides[1], count + 1);
}

int main(int argc, char **argv)
{
	struct side *sides = mmap(NULL, 2 * sizeof(*sides), PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child;

	waking = argc == 2 && !strcmp(argv[1], "wake");
	if (!waking && (argc != 2 || strcmp(argv[1], "spin") != 0))
		FAIL("usage: floor-signal spin|wake");
	CHECK(sides != MAP_FAILED);
	child = fork();
	CHECK(child >= 0);
	if (!child)
		echo(sides);
	start_side(sides, 0);
	report_one_way(exchange, sides);
	CHECK_OK(kill(child, SIGKILL));
	CHECK_EQ(waitpid(child, NULL, 0), child);
	return 0;
}
