// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <signal.h>
#include <string.h>

#include "fabric/worker.h"

/* A fabric has one for each interface of each guest, and their stacks count against its limit. */
#define STACK_SIZE	((size_t)1 << 20)

bool worker_start(struct worker *worker, void *(*run)(void *arg), void *arg)
{
	pthread_attr_t attributes;
	sigset_t all, before;
	int err;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = pthread_create(&worker->thread, &attributes, run, arg);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);

	if (err)
		warnx("cannot start a thread: %s", strerror(err));
	worker->running = !err;
	return worker->running;
}

void worker_join(struct worker *worker)
{
	if (worker->running)
		pthread_join(worker->thread, NULL);
}
