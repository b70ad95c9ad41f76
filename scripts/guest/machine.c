// SPDX-License-Identifier: GPL-2.0-only
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/random.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "machine.h"

static int create(char *path, mode_t mode)
{
	const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
	int fd = open(path, flags, mode);

	if (fd >= 0 || errno != ENOENT)
		return fd;
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
	return open(path, flags, mode);
}

int put_file(char *data, size_t length)
{
	char *path = data + sizeof(uint32_t), *at = strchr(path, '\0') + 1;
	int fd = create(path, *(uint32_t *)data), err = 0;

	if (fd < 0)
		return errno;
	while (!err && at < data + length) {
		ssize_t done = write(fd, at, data + length - at);

		if (done < 0)
			err = errno;
		at += done;
	}
	close(fd);
	return err;
}

int reseed(const char *seed, size_t length)
{
	struct rand_pool_info *info = malloc(sizeof(*info) + length);
	int fd, err = 0;

	if (!info)
		return ENOMEM;
	info->entropy_count = (int)length * 8;
	info->buf_size = (int)length;
	memcpy(info->buf, seed, length);
	fd = open("/dev/urandom", O_WRONLY | O_CLOEXEC);
	if (fd < 0 || ioctl(fd, RNDADDENTROPY, info) || ioctl(fd, RNDRESEEDCRNG))
		err = errno;
	if (fd >= 0)
		close(fd);
	free(info);
	return err;
}

int set_clock(const char *data)
{
	return clock_settime(CLOCK_REALTIME, (const struct timespec *)data) ? errno : 0;
}
