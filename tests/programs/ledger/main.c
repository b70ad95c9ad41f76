// SPDX-License-Identifier: GPL-2.0-only
/*
 * roce-ledger PATTERN writes to the disk whose name matches, until SIGTERM, and prints "progress"
 * as it goes. The disk may fail, vanish and return. Each write that was acknowledged is read
 * back before its block is used again, and at the end, when the number of them is printed.
 */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check.h"
#include "pattern.h"

#define WRITERS		2
#define BLOCKS		32	/* for each writer */
#define BLOCK_BYTES	16384	/* too many to go inside a command, so the target reads them */
#define PAUSE_US	100000	/* leaves an emulated CPU time for the recovery */
#define WRITES_A_LINE	2
/* A write that failed may yet land, or have landed, so its block is not used again. */
#define IN_DOUBT	UINT64_MAX

struct writer {
	pthread_t thread;
	off_t start;
	int fd;
	uint64_t seeds[BLOCKS];		/* of the last acknowledged write; 0 if there was none */
	uint8_t *actual;
	uint8_t *expected;
};

static const char *disk_pattern;
static atomic_bool stopping;
static atomic_ulong next_seed = 1, acknowledged, verified;

static void stop(int number)
{
	stopping = number;
}

static void reopen(struct writer *writer)
{
	glob_t found;

	if (writer->fd >= 0)
		close(writer->fd);
	writer->fd = -1;
	usleep(2 * PAUSE_US);
	if (!glob(disk_pattern, 0, NULL, &found))
		writer->fd = open(found.gl_pathv[0], O_RDWR | O_DIRECT);
	globfree(&found);
}

static off_t offset_of(const struct writer *writer, size_t block)
{
	return writer->start + (off_t)(block * BLOCK_BYTES);
}

/* Waits for as long as the disk is away. */
static void verify(struct writer *writer, size_t block)
{
	off_t offset = offset_of(writer, block);

	while (pread(writer->fd, writer->actual, BLOCK_BYTES, offset) != BLOCK_BYTES)
		reopen(writer);
	if (!writer->seeds[block])
		return;

	random_fill(writer->expected, BLOCK_BYTES, writer->seeds[block]);
	if (memcmp(writer->actual, writer->expected, BLOCK_BYTES) != 0)
		FAIL("acknowledged write %lu, at %ld, is lost", writer->seeds[block], offset);
	verified++;
}

static void overwrite(struct writer *writer, size_t block)
{
	uint64_t seed = next_seed++;

	random_fill(writer->actual, BLOCK_BYTES, seed);
	if (pwrite(writer->fd, writer->actual, BLOCK_BYTES, offset_of(writer, block)) !=
	    BLOCK_BYTES) {
		writer->seeds[block] = IN_DOUBT;
		return;
	}
	writer->seeds[block] = seed;
	if (++acknowledged % WRITES_A_LINE == 0)
		puts("progress");
}

static void *run_writer(void *argument)
{
	struct writer *writer = argument;

	for (size_t block = 0; !stopping; block = (block + 1) % BLOCKS) {
		if (writer->seeds[block] != IN_DOUBT) {
			verify(writer, block);
			overwrite(writer, block);
		}
		usleep(PAUSE_US);
	}
	for (size_t block = 0; block < BLOCKS; block++)
		if (writer->seeds[block] && writer->seeds[block] != IN_DOUBT)
			verify(writer, block);
	return NULL;
}

int main(int argc, char **argv)
{
	struct sigaction on_term = { .sa_handler = stop, .sa_flags = SA_RESTART };
	static struct writer writers[WRITERS];

	if (argc != 2)
		FAIL("usage: roce-ledger PATTERN");
	disk_pattern = argv[1];
	CHECK_OK(setvbuf(stdout, NULL, _IOLBF, 0));
	CHECK_OK(sigaction(SIGTERM, &on_term, NULL));

	for (size_t i = 0; i < WRITERS; i++) {
		struct writer *writer = &writers[i];

		writer->start = (off_t)(i * BLOCKS * BLOCK_BYTES);
		writer->fd = -1;
		writer->actual = aligned_alloc(BLOCK_BYTES, BLOCK_BYTES);
		CHECK(writer->actual);
		writer->expected = allocate(BLOCK_BYTES, 1);
		CHECK_OK(pthread_create(&writer->thread, NULL, run_writer, writer));
	}
	for (size_t i = 0; i < WRITERS; i++)
		CHECK_OK(pthread_join(writers[i].thread, NULL));

	CHECK_EQ(verified, acknowledged);
	printf("verified %lu\n", (unsigned long)verified);
	return 0;
}
