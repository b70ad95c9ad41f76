// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <signal.h>
#include <string.h>

#include "fabric/worker.h"

bool worker_start(struct worker *worker, void *(*run)(void *arg), void *arg)
{
	sigset_t all, before;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = pthread_create(&worker->thread, NULL, run, arg);
	pthread_sigmask(SIG_SETMASK, &before, NULL);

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
