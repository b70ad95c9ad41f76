/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread that leaves every signal to the main one. */
#ifndef HW_MODEL_FABRIC_WORKER_H
#define HW_MODEL_FABRIC_WORKER_H

#include <pthread.h>
#include <stdbool.h>

/* Zeroed, it has not started. */
struct worker {
	pthread_t thread;
	bool running;
};

/* On failure, says why. */
bool worker_start(struct worker *worker, void *(*run)(void *arg), void *arg);
/* Waits for its end, if it has started. */
void worker_join(struct worker *worker);

#endif /* HW_MODEL_FABRIC_WORKER_H */
