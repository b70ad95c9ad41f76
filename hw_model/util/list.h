/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Intrusive circular lists. A node that is in no list points at itself. */
#ifndef HW_MODEL_LIST_H
#define HW_MODEL_LIST_H

#include "util/base.h"

struct list {
	struct list *next;
	struct list *prev;
};

static inline void list_init(struct list *list)
{
	list->next = list;
	list->prev = list;
}

static inline bool list_empty(const struct list *list)
{
	return list->next == list;
}

/* Does nothing if @node is in a list already. */
static inline void list_append(struct list *list, struct list *node)
{
	if (!list_empty(node))
		return;
	node->prev = list->prev;
	node->next = list;
	list->prev->next = node;
	list->prev = node;
}

/* Does nothing if @node is in no list. */
static inline void list_remove(struct list *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	list_init(node);
}

#define list_first(list, type, member) \
	(list_empty(list) ? NULL : container_of((list)->next, type, member))

#endif /* HW_MODEL_LIST_H */
