// SPDX-License-Identifier: GPL-2.0-only
/*
 * roce-paging REGION ROUNDS WAY...: checked traffic on an "explicit" or "implicit" on-demand
 * region, while another thread takes its pages away in each of the ways named. The kernel may
 * decline to move a page, so it goes on past ROUNDS until each way has worked several times.
 *
 * The memory is a file's, so that it keeps its contents when it is unmapped. Forks, migration and
 * swapping also meet private memory. Any write to a page that has moved shows as stale data.
 */
#include <linux/mempolicy.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "paging.h"

#define SLOT_PAGES	8
#define SLOT_BYTES	(SLOT_PAGES * PAGE_BYTES)
/* For the source of a message, its target, and the target of the READ that fetches it back. */
#define AREA_BYTES	(3 * SLOT_BYTES)
#define LEAST_USES	10
#define MOST_MISSES	1000

struct port port;

/* The shared area, then the private one. */
static uint8_t *memory;
static int file;
static atomic_bool finished;

static bool unmap(uint8_t *page, size_t length)
{
	if (page >= memory + AREA_BYTES)
		return false;
	CHECK_OK(madvise(page, length, MADV_DONTNEED));
	return true;
}

static bool remap(uint8_t *page, size_t length)
{
	if (page >= memory + AREA_BYTES)
		return false;
	CHECK(mmap(page, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
		   page - memory) == page);
	return true;
}

/* The device must not write to what is now the child's copy. */
static bool fork_child(uint8_t *page, size_t length)
{
	pid_t child = fork();

	CHECK(child >= 0);
	if (!child) {
		static uint8_t copy[AREA_BYTES];

		memcpy(copy, memory + AREA_BYTES, AREA_BYTES);
		usleep(2000);
		_exit(!!memcmp(copy, memory + AREA_BYTES, AREA_BYTES));
	}
	(void)page;
	(void)length;
	expect_clean_exit(child);
	return true;
}

static bool migrate(uint8_t *page, size_t length)
{
	unsigned long nodes;
	int node;

	CHECK_OK(syscall(SYS_get_mempolicy, &node, NULL, 0, page, MPOL_F_NODE | MPOL_F_ADDR));
	nodes = 1UL << !node;
	CHECK_OK(syscall(SYS_mbind, page, length, MPOL_BIND, &nodes, 8 * sizeof(nodes),
			 MPOL_MF_MOVE));
	CHECK_OK(syscall(SYS_get_mempolicy, &node, NULL, 0, page, MPOL_F_NODE | MPOL_F_ADDR));
	return nodes == 1UL << node;
}

static bool is_resident(uint8_t *page)
{
	uint8_t state;

	CHECK_OK(mincore(page, PAGE_BYTES, &state));
	return state & 1;
}

/* /proc/vmstat cannot tell this: each CPU holds back its last few pages from the counts. */
static bool swap_out(uint8_t *page, size_t length)
{
	bool was_resident = is_resident(page);

	CHECK_OK(madvise(page, length, MADV_PAGEOUT));
	return was_resident && !is_resident(page);
}

static struct way {
	const char *name;
	bool (*take)(uint8_t *page, size_t length);	/* true if it had an effect */
	bool chosen;
	unsigned int misses;				/* in a row */
	atomic_uint uses;
} ways[] = {
	{ .name = "unmap", .take = unmap },
	{ .name = "remap", .take = remap },
	{ .name = "fork", .take = fork_child },
	{ .name = "migrate", .take = migrate },
	{ .name = "swap", .take = swap_out },
};

static void *disturb(void *unused)
{
	uint64_t seed = 2;

	for (size_t turn = 0; !finished; turn++) {
		struct way *way = &ways[turn % ARRAY_SIZE(ways)];
		uint8_t *slot;

		if (!way->chosen)
			continue;
		slot = memory + random_below(&seed, 2 * AREA_BYTES / SLOT_BYTES) * SLOT_BYTES;
		if (way->take(slot, (1 + random_below(&seed, SLOT_PAGES)) * PAGE_BYTES)) {
			way->uses++;
			way->misses = 0;
		} else if (++way->misses == MOST_MISSES) {
			FAIL("'%s' takes no page away", way->name);
		}
		usleep(random_below(&seed, 2000));
	}
	return unused;
}

static bool used_enough(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		if (ways[i].chosen && ways[i].uses < LEAST_USES)
			return false;
	return true;
}

static void run_round(const struct pair *pair, const struct ibv_mr *mr, uint64_t *seed)
{
	static uint8_t expected[SLOT_BYTES];
	uint32_t length = 1 + random_below(seed, SLOT_BYTES);
	bool sends = random_below(seed, 2);
	uint8_t *slots[3];
	struct ibv_sge sges[3];

	for (size_t i = 0; i < ARRAY_SIZE(slots); i++) {
		slots[i] = memory + random_below(seed, 2) * AREA_BYTES + i * SLOT_BYTES +
			   random_below(seed, SLOT_BYTES - length + 1);
		sges[i] = (struct ibv_sge){ (uintptr_t)slots[i], length, mr->lkey };
	}
	random_fill(expected, length, random_next(seed));
	memcpy(slots[0], expected, length);

	if (sends)
		CHECK_OK(try_receive(&pair->b, sges[1], 0));
	CHECK_OK(transfer(&pair->a, sends ? IBV_WR_SEND : IBV_WR_RDMA_WRITE, sges[0], sges[1].addr,
			  mr->rkey));
	if (sends)
		EXPECT(&pair->b, 0, IBV_WC_SUCCESS);
	CHECK_OK(transfer(&pair->a, IBV_WR_RDMA_READ, sges[2], sges[1].addr, mr->rkey));
	CHECK(!memcmp(slots[1], expected, length));
	CHECK(!memcmp(slots[2], expected, length));
}

static void choose(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		if (!strcmp(ways[i].name, name)) {
			ways[i].chosen = true;
			return;
		}
	}
	FAIL("there is no way '%s'", name);
}

int main(int argc, char **argv)
{
	uint64_t seed = 1;
	pthread_t thread;
	struct ibv_mr *mr;
	struct pair pair;

	if (argc < 4)
		FAIL("usage: roce-paging REGION ROUNDS WAY...");
	for (int i = 3; i < argc; i++)
		choose(argv[i]);

	port_open(&port);
	pair = extended_pair(IBV_QPT_RC);
	memory = untouched(NULL, 2 * AREA_BYTES);
	file = memfd_create("paging", 0);
	CHECK_OK(ftruncate(file, AREA_BYTES));
	remap(memory, AREA_BYTES);
	mr = strcmp(argv[1], "implicit") ? register_range(memory, 2 * AREA_BYTES, ON_DEMAND) :
					   register_range(NULL, SIZE_MAX, ON_DEMAND);

	CHECK_OK(pthread_create(&thread, NULL, disturb, NULL));
	for (unsigned long round = 0; round < parse_number(argv[2]) || !used_enough(); round++)
		run_round(&pair, mr, &seed);
	finished = true;
	CHECK_OK(pthread_join(thread, NULL));

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		printf("%s %u\n", ways[i].name, ways[i].uses);
	return 0;
}
