// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps a mapping's pages from being appended to their file.
 *
 * Linux writes them back through the writable 9p handle that was opened last, even
 * one for which the host appends. So a plain handle is opened after each of those,
 * and kept until a writer closes the file.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "writeback.h"

#define MAX_HANDLES	256

static struct handle {
	int watch;	/* 0 if the entry is free */
	int fd;
} handles[MAX_HANDLES];
/* Guards @handles. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int closes;

static void *drop_handles(void *unused)
{
	struct inotify_event event;

	(void)unused;
	while (read(closes, &event, sizeof(event)) > 0) {
		pthread_mutex_lock(&lock);
		for (struct handle *handle = handles; handle < handles + MAX_HANDLES; handle++) {
			if (handle->watch == event.wd) {
				close(handle->fd);
				handle->watch = 0;
			}
		}
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

void writeback_protect(const char *path)
{
	/* This mode is writable for 9p alone, so the file can still be executed. */
	int fd = open(path, O_ACCMODE | O_CLOEXEC);
	struct handle *handle = handles;

	if (fd < 0)
		return;
	pthread_mutex_lock(&lock);
	while (handle < handles + MAX_HANDLES && handle->watch)
		handle++;
	if (handle < handles + MAX_HANDLES) {
		int watch = inotify_add_watch(closes, path, IN_CLOSE_WRITE | IN_ONESHOT);

		if (watch > 0) {
			*handle = (struct handle){ watch, fd };
			fd = -1;
		}
	}
	pthread_mutex_unlock(&lock);
	if (fd >= 0)
		close(fd);
}

void writeback_start(void)
{
	pthread_t thread;

	closes = inotify_init1(IN_CLOEXEC);
	if (pthread_create(&thread, NULL, drop_handles, NULL))
		errx(1, "cannot start a thread");
}
