// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps a guest that has run out of memory from hanging.
 *
 * An allocation inside a file system, as when erofs reads a program's code back in, may neither
 * fail nor call the OOM killer. It retries until another task does that, and an idle guest has
 * no other task that allocates. So this one asks for a page every second.
 */
#include <err.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "oom.h"

static void *probe(void *page)
{
	for (;;) {
		sleep(1);
		*(volatile char *)page = 1;
		madvise(page, 1, MADV_DONTNEED);
	}
	return NULL;
}

void oom_probe_start(void)
{
	void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_t thread;

	if (page == MAP_FAILED || pthread_create(&thread, NULL, probe, page))
		errx(1, "cannot start a thread");
}
