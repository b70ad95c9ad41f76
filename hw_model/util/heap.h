/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An intrusive min-heap (a pairing heap), so that inserting cannot fail. */
#ifndef HW_MODEL_HEAP_H
#define HW_MODEL_HEAP_H

#include "util/base.h"

struct heap_node {
	uint64_t key;
	struct heap_node *child;
	struct heap_node *sibling;
	struct heap_node **link;	/* the pointer to this node; NULL outside a heap */
};

struct heap {
	struct heap_node *min;
};

static inline bool rnic_heap_holds(const struct heap_node *node)
{
	return node->link;
}

void rnic_heap_insert(struct heap *heap, struct heap_node *node, uint64_t key);
/* Does nothing if @node is in no heap. */
void rnic_heap_remove(struct heap *heap, struct heap_node *node);

#endif /* HW_MODEL_HEAP_H */
