/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every target's input is a script: a series of steps, each a kind, a selector
 * and some bytes. Mutations keep the steps apart, so that a change to one does
 * not garble those after it.
 */
#ifndef FUZZ_SCRIPT_H
#define FUZZ_SCRIPT_H

#include "tests/harness/cases.h"

#define STEP_MAX_LEN	9100

struct step {
	uint8_t kind;
	uint8_t which;
	uint16_t len;
	const uint8_t *bytes;
};

typedef void step_fn(const struct step *step);

struct fuzz_target {
	void (*start)(void);
	step_fn *const *kinds;
	size_t kind_count;
	/* Makes the last checks, and frees everything. */
	void (*finish)(void);
	/* Runs between start() and finish(), so it can name what a script will find. */
	void (*write_seeds)(void);
	/* By how many bytes the heap may grow after start(). */
	size_t max_growth;
};

/* Each program defines it. */
extern const struct fuzz_target fuzz_target;

/* Fills @object from the step's bytes, and with zeros past their end. */
void step_read(const struct step *step, void *object, size_t size);
/* The step's bytes as a string, for the caller to free. */
char *step_text(const struct step *step);

void seed_step(step_fn *kind, uint8_t which, const void *bytes, size_t len);
/* Writes the steps since the last call to a file. */
void seed_end(void);

#define SEED(kind, which, type, ...) \
	seed_step(kind, which, &(struct type){ __VA_ARGS__ }, sizeof(struct type))

#endif /* FUZZ_SCRIPT_H */
