/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef UNWIND_H
#define UNWIND_H

#include "extended.h"

/* A verb that makes something, and the way to undo it. */
struct verb {
	const char *name;
	void *(*create)(void);		/* returns NULL, with errno set, if the verb fails */
	int (*destroy)(void *object);
};

extern const struct verb verbs[];
extern const size_t verb_count;

/* Makes the objects that the verbs build on. */
void prepare_verbs(void);

#endif /* UNWIND_H */
