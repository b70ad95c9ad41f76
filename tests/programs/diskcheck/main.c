// SPDX-License-Identifier: GPL-2.0-only
/*
 * roce-diskcheck PATTERN writes to the disk whose name matches, until SIGTERM, and prints
 * "progress" as it goes. The disk may fail, vanish and return. Each acknowledged write is read
 * back before its block is used again, and at the end, when the number of them is printed.
 *
 * It also prints "wrote BLOCK:SEED" for each, in case its machine stops. Elsewhere,
 * roce-diskcheck PATTERN BLOCK:SEED... then checks that each block holds that write or a later one.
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
#include "rest.h"

#define WRITERS		2
#define ENTRIES		4	/* blocks that each writer has in use */
#define BLOCK_BYTES	16384	/* too many to go inside a command, so the target reads them */
#define PAUSE_MS	100
#define WRITES_A_LINE	2

struct entry {
	unsigned long block;
	uint64_t seed;		/* of the last acknowledged write; 0 if there was none */
};

struct writer {
	int fd;
	uint8_t *actual;
	uint8_t *expected;
};

static const char *disk_pattern;
static atomic_bool stopping;
static atomic_ulong next_seed = 1, next_block, acknowledged, verified;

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
	rest(2 * PAUSE_MS);
	if (!glob(disk_pattern, 0, NULL, &found))
		writer->fd = open(found.gl_pathv[0], O_RDWR | O_DIRECT);
	globfree(&found);
}

static struct writer new_writer(void)
{
	struct writer writer = {
		.fd = -1,
		.actual = aligned_alloc(BLOCK_BYTES, BLOCK_BYTES),
		.expected = allocate(BLOCK_BYTES, 1),
	};

	CHECK(writer.actual);
	return writer;
}

static void free_writer(struct writer *writer)
{
	close(writer->fd);
	free(writer->actual);
	free(writer->expected);
}

static off_t offset_of(const struct entry *entry)
{
	return (off_t)(entry->block * BLOCK_BYTES);
}

/* A block begins with its seed. */
static void fill(uint8_t *bytes, unsigned long block, uint64_t seed)
{
	random_fill(bytes, BLOCK_BYTES, seed ^ block << 32);
	memcpy(bytes, &seed, sizeof(seed));
}

/* Waits for as long as the disk is away. Returns the block's seed, or 0 if it is not whole. */
static uint64_t read_back(struct writer *writer, const struct entry *entry)
{
	uint64_t seed;

	while (pread(writer->fd, writer->actual, BLOCK_BYTES, offset_of(entry)) != BLOCK_BYTES)
		reopen(writer);

	memcpy(&seed, writer->actual, sizeof(seed));
	fill(writer->expected, entry->block, seed);
	return memcmp(writer->actual, writer->expected, BLOCK_BYTES) != 0 ? 0 : seed;
}

static void verify(struct writer *writer, const struct entry *entry)
{
	uint64_t found = read_back(writer, entry);

	if (!entry->seed)
		return;
	if (found != entry->seed)
		FAIL("acknowledged write %lu:%lu is lost", entry->block, entry->seed);
	verified++;
}

static void overwrite(struct writer *writer, struct entry *entry)
{
	entry->seed = next_seed++;
	fill(writer->actual, entry->block, entry->seed);
	if (pwrite(writer->fd, writer->actual, BLOCK_BYTES, offset_of(entry)) != BLOCK_BYTES) {
		/* It may yet land, or have landed, so the block is not used again. */
		*entry = (struct entry){ .block = next_block++ };
		return;
	}
	printf("wrote %lu:%lu%s\n", entry->block, entry->seed,
	       ++acknowledged % WRITES_A_LINE ? "" : " progress");
}

static void *run_writer(void *unused)
{
	struct writer writer = new_writer();
	struct entry entries[ENTRIES];

	for (size_t i = 0; i < ENTRIES; i++)
		entries[i] = (struct entry){ .block = next_block++ };

	for (size_t i = 0; !stopping; i = (i + 1) % ENTRIES) {
		verify(&writer, &entries[i]);
		overwrite(&writer, &entries[i]);
		rest(PAUSE_MS);
	}
	for (size_t i = 0; i < ENTRIES; i++)
		verify(&writer, &entries[i]);
	free_writer(&writer);
	return unused;
}

static void keep_ledger(void)
{
	struct sigaction on_term = { .sa_handler = stop, .sa_flags = SA_RESTART };
	pthread_t threads[WRITERS];

	CHECK_OK(sigaction(SIGTERM, &on_term, NULL));
	for (size_t i = 0; i < WRITERS; i++)
		CHECK_OK(pthread_create(&threads[i], NULL, run_writer, NULL));
	for (size_t i = 0; i < WRITERS; i++)
		CHECK_OK(pthread_join(threads[i], NULL));
	CHECK_EQ(verified, acknowledged);
}

static void audit(char **writes)
{
	struct writer writer = new_writer();

	for (; *writes; writes++) {
		char *seed = *writes;
		struct entry entry = { .block = parse_number(strsep(&seed, ":")) };

		CHECK(seed);
		if (read_back(&writer, &entry) < parse_number(seed))
			FAIL("acknowledged write %lu:%s is lost", entry.block, seed);
		verified++;
	}
	free_writer(&writer);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		FAIL("usage: roce-diskcheck PATTERN [BLOCK:SEED]...");
	disk_pattern = argv[1];
	CHECK_OK(setvbuf(stdout, NULL, _IOLBF, 0));

	if (argc == 2)
		keep_ledger();
	else
		audit(argv + 2);
	printf("verified %lu\n", (unsigned long)verified);
	return 0;
}
