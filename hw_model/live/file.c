// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/file.h"

static int map_open_file(struct mapped_file *file, int fd)
{
	struct stat st;
	void *bytes;

	if (fstat(fd, &st))
		return -errno;
	if (S_ISDIR(st.st_mode))
		return -EISDIR;
	if (!st.st_size)
		return 0;
	bytes = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return -errno;
	*file = (struct mapped_file){ bytes, st.st_size };
	return 0;
}

int file_map(struct mapped_file *file, const char *path)
{
	/* A named pipe must not keep us waiting. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), err;

	*file = (struct mapped_file){};
	if (fd < 0)
		return -errno;
	err = map_open_file(file, fd);
	close(fd);
	return err;
}

void file_unmap(struct mapped_file *file)
{
	if (file->bytes)
		munmap(file->bytes, file->size);
}

static int write_all(int fd, const uint8_t *bytes, size_t size)
{
	while (size) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes, size));

		if (written < 0)
			return -errno;
		bytes += written;
		size -= written;
	}
	return fdatasync(fd) ? -errno : 0;
}

int file_replace(const char *path, const uint8_t *bytes, size_t size)
{
	char draft[PATH_MAX];
	struct stat st;
	int fd, err;

	if (!stat(path, &st) && !S_ISREG(st.st_mode))
		return -EEXIST;
	if (snprintf(draft, sizeof(draft), "%s.XXXXXX", path) >= (int)sizeof(draft))
		return -ENAMETOOLONG;
	fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		return -errno;
	err = write_all(fd, bytes, size);
	close(fd);
	if (!err && rename(draft, path))
		err = -errno;
	if (err)
		unlink(draft);
	return err;
}
