// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cable/file.h"

static struct flock byte_lock(unsigned int byte, short type)
{
	return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1 };
}

int rnic_cable_file_lock(int fd, unsigned int byte, short type)
{
	struct flock lock = byte_lock(byte, type);

	if (!fcntl(fd, F_OFD_SETLK, &lock))
		return 0;
	return errno == EAGAIN || errno == EACCES ? -EBUSY : -errno;
}

bool rnic_cable_file_locked_by_another(int fd, unsigned int byte)
{
	struct flock lock = byte_lock(byte, F_WRLCK);

	return fcntl(fd, F_OFD_GETLK, &lock) || lock.l_type != F_UNLCK;
}

bool rnic_cable_file_identify(int fd, struct cable_identity *identity)
{
	uint32_t format;
	struct stat st;

	if (fstat(fd, &st) || !S_ISREG(st.st_mode) ||
	    pread(fd, &format, sizeof(format), 0) != sizeof(format) || format != CABLE_FORMAT)
		return false;
	*identity = (struct cable_identity){ st.st_dev, st.st_ino };
	return true;
}

static int size_file(int fd)
{
	const off_t size = sizeof(struct cable_file);
	struct stat st;

	if (fstat(fd, &st))
		return -errno;
	if (!S_ISREG(st.st_mode) || (st.st_size && st.st_size != size))
		return -EPROTO;
	if (ftruncate(fd, size))
		return -errno;
	/* A full file system then fails here, and not with SIGBUS under traffic. */
	if (fallocate(fd, 0, 0, size) && errno != EOPNOTSUPP)
		return -errno;
	return 0;
}

int rnic_cable_file_map(int fd, struct cable_file **mapped)
{
	struct cable_file *file;
	int err = size_file(fd);
	uint32_t format = 0;

	if (err)
		return err;

	file = mmap(NULL, sizeof(*file), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
	if (file == MAP_FAILED)
		return -errno;
	if (!atomic_compare_exchange_strong(&file->format, &format, CABLE_FORMAT) &&
	    format != CABLE_FORMAT) {
		munmap(file, sizeof(*file));
		return -EPROTO;
	}
	*mapped = file;
	return 0;
}
