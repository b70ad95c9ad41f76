// SPDX-License-Identifier: GPL-2.0-or-later
/* What libFuzzer calls: runs, mutates and crosses scripts. */
#include <limits.h>
#include <stdio.h>
#include <time.h>

#include "fuzz/script.h"

#define HEADER_SIZE	(offsetof(struct step, len) + sizeof(uint16_t))
#define MAX_STEPS	64
#define SEED_ROOM	32768

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t __sanitizer_get_current_allocated_bytes(void);

struct script {
	struct step steps[MAX_STEPS];
	size_t count;
};

static struct {
	const char *folder;
	unsigned int files;
	uint8_t bytes[SEED_ROOM];
	size_t len;
} seed;

static void parse(struct script *script, const uint8_t *data, size_t size)
{
	for (script->count = 0; script->count < MAX_STEPS && size >= HEADER_SIZE;) {
		struct step *step = &script->steps[script->count++];

		memcpy(step, data, HEADER_SIZE);
		size -= HEADER_SIZE;
		if (step->len > size || step->len > STEP_MAX_LEN)
			step->len = size < STEP_MAX_LEN ? size : STEP_MAX_LEN;
		step->bytes = data + HEADER_SIZE;
		data = step->bytes + step->len;
		size -= step->len;
	}
}

/* Returns the new length, which is the old one if the step does not fit. */
static size_t append(uint8_t *data, size_t len, size_t room, const struct step *step)
{
	if (len + HEADER_SIZE + step->len > room)
		return len;
	memcpy(data + len, step, HEADER_SIZE);
	if (step->len)
		memcpy(data + len + HEADER_SIZE, step->bytes, step->len);
	return len + HEADER_SIZE + step->len;
}

/* The steps' bytes may lie in @data. */
static size_t assemble(const struct script *script, uint8_t *data, size_t room)
{
	uint8_t *copy = malloc(room);
	size_t len = 0;

	require(copy);
	for (size_t i = 0; i < script->count; i++)
		len = append(copy, len, room, &script->steps[i]);
	memcpy(data, copy, len);
	free(copy);
	return len;
}

static void insert(struct script *script, size_t at, struct step step)
{
	if (script->count == MAX_STEPS)
		return;
	memmove(&script->steps[at + 1], &script->steps[at], (script->count++ - at) * sizeof(step));
	script->steps[at] = step;
}

void step_read(const struct step *step, void *object, size_t size)
{
	memset(object, 0, size);
	memcpy(object, step->bytes, step->len < size ? step->len : size);
}

char *step_text(const struct step *step)
{
	char *text = strndup((const char *)step->bytes, step->len);

	require(text);
	return text;
}

void seed_step(step_fn *kind, uint8_t which, const void *bytes, size_t len)
{
	struct step step = { .which = which, .len = len, .bytes = bytes };
	size_t before = seed.len;

	while (fuzz_target.kinds[step.kind] != kind)
		require(++step.kind < fuzz_target.kind_count);
	seed.len = append(seed.bytes, seed.len, sizeof(seed.bytes), &step);
	require(seed.len != before);
}

void seed_end(void)
{
	char path[PATH_MAX];
	FILE *file;

	(void)snprintf(path, sizeof(path), "%s/seed-%04u", seed.folder, seed.files++);
	file = fopen(path, "w");
	require(file);
	assert_int_equal(fwrite(seed.bytes, 1, seed.len, file), seed.len);
	assert_int_equal(fclose(file), 0);
	seed.len = 0;
}

/* Beside libFuzzer's own figures, which go by the wall clock. */
static void report_cpu_time(void)
{
	(void)fprintf(stderr, "stat::cpu_seconds: %ld\n", clock() / CLOCKS_PER_SEC);
}

/* With ROCE_FUZZ_SEEDS naming a folder, the program only writes its seeds there. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	setenv("CMOCKA_TEST_ABORT", "1", true);
	seed.folder = getenv("ROCE_FUZZ_SEEDS");
	if (!seed.folder)
		return atexit(report_cpu_time);
	fuzz_target.start();
	fuzz_target.write_seeds();
	fuzz_target.finish();
	exit(EXIT_SUCCESS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct script script;
	size_t most;

	parse(&script, data, size);
	fuzz_target.start();
	most = __sanitizer_get_current_allocated_bytes() + fuzz_target.max_growth;
	for (const struct step *step = script.steps; step < script.steps + script.count; step++) {
		fuzz_target.kinds[step->kind % fuzz_target.kind_count](step);
		require(__sanitizer_get_current_allocated_bytes() <= most);
	}
	fuzz_target.finish();
	return 0;
}

/* Most steps are structures, in which one field should change and the others stay in place. */
static void mutate_field(uint8_t *bytes, size_t len, uint64_t *random)
{
	size_t size = (size_t)1 << seeded_below(random, 4);
	size_t at = seeded_below(random, len) & ~(size - 1);
	uint64_t value = 0, bit = 1ULL << seeded_below(random, 8 * size);

	size = size < len - at ? size : len - at;
	memcpy(&value, bytes + at, size);
	switch (seeded_below(random, 5)) {
	case 0:
		value += seeded_below(random, 9) - 4ULL;
		break;
	case 1:
		value ^= bit;
		break;
	case 2:
		value = bit - seeded_below(random, 2);
		break;
	case 3:
		value = seeded_below(random, 24) - 4ULL;
		break;
	default:
		LLVMFuzzerMutate((uint8_t *)&value, size, size);
	}
	memcpy(bytes + at, &value, size);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int number)
{
	uint8_t bytes[STEP_MAX_LEN] = {};
	uint64_t random = number;
	struct script script;
	struct step *step;
	size_t at;

	parse(&script, data, size);
	if (!script.count)
		return LLVMFuzzerMutate(data, size, max_size);
	at = seeded_below(&random, script.count);
	step = &script.steps[at];

	switch (seeded_below(&random, 12)) {
	case 0:
		memmove(step, step + 1, (--script.count - at) * sizeof(*step));
		break;
	case 1:
		insert(&script, seeded_below(&random, script.count + 1), *step);
		break;
	case 2:
		seeded_fill(bytes, sizeof(uint64_t), number);
		insert(&script, at, (struct step){ seeded_below(&random, fuzz_target.kind_count),
						   step->which, sizeof(uint64_t), bytes });
		break;
	case 3:
		mutate_field(&step->which, sizeof(step->which), &random);
		break;
	case 4 ... 6:
		step->bytes = memcpy(bytes, step->bytes, step->len);
		step->len = LLVMFuzzerMutate(bytes, step->len, sizeof(bytes));
		break;
	default:
		step->bytes = memcpy(bytes, step->bytes, step->len);
		if (step->len)
			mutate_field(bytes, step->len, &random);
	}
	return assemble(&script, data, max_size);
}

/* Puts a run of the second script's steps somewhere in the first. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other_data,
				 size_t other_size, uint8_t *out, size_t room, unsigned int number)
{
	struct script script, other;
	uint64_t random = number;
	size_t at, from, count;

	parse(&script, data, size);
	parse(&other, other_data, other_size);
	at = seeded_below(&random, script.count + 1);
	from = seeded_below(&random, other.count + 1);
	count = seeded_below(&random, other.count - from + 1);
	while (count--)
		insert(&script, at, other.steps[from + count]);
	return assemble(&script, out, room);
}
