/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * State as bytes. One function both saves and loads a part, so that the two cannot disagree,
 * and it checks all that the part's code relies on. Numbers are unsigned LEB128, so the bytes
 * depend neither on the host nor on a field's type.
 *
 * After the first failure, nothing more is written, and every value loads as 0.
 */
#ifndef HW_MODEL_MARSHAL_H
#define HW_MODEL_MARSHAL_H

#include "util/heap.h"

/* Leaves room to add any duration. */
#define MARSHAL_MAX_TIME	(1ULL << 62)

struct marshal {
	bool loading;
	const char *failure;	/* why the state is no good, or NULL */
	const uint8_t *in;
	uint8_t *out;		/* grows, and is the user's to free */
	size_t size;		/* of either */
	size_t at;
};

/* All that return a bool return whether the state is still good. */
bool rnic_marshal_check(struct marshal *m, bool condition, const char *failure);
#define marshal_require(m, condition) rnic_marshal_check(m, condition, "it contradicts itself")
#define marshal_allocated(m, memory) rnic_marshal_check(m, memory, "there is not enough memory")

/* Returns @data, or where the loaded bytes lie in the input, or NULL after a failure. */
const uint8_t *rnic_marshal_span(struct marshal *m, const void *data, size_t len);
void rnic_marshal_bytes(struct marshal *m, void *data, size_t len);
/* Returns @value, or the value loaded. It must not exceed @max. */
uint64_t rnic_marshal_number(struct marshal *m, uint64_t value, uint64_t max);

/* Saves which node @node is, or loads that. Returns the node, or NULL after a failure. */
typedef struct heap_node *marshal_node_fn(struct marshal *m, struct heap_node *node, void *context);
/* Keys are times from @earliest on. The shape is kept, since it orders equal keys. */
void rnic_marshal_heap(struct marshal *m, struct heap *heap, uint64_t earliest,
		       marshal_node_fn *identify, void *context);

#define marshal_up_to(m, field, max) ((field) = rnic_marshal_number(m, field, max))
#define marshal_time(m, field) marshal_up_to(m, field, MARSHAL_MAX_TIME)
#define marshal_field(m, field) \
	marshal_up_to(m, field, _Generic(field, bool : 1, default : (typeof(field))-1))

static inline bool marshal_flag(struct marshal *m, bool value)
{
	return rnic_marshal_number(m, value, 1) && !m->failure;
}

#endif /* HW_MODEL_MARSHAL_H */
