// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "util/marshal.h"

#define DIGIT_BITS	7
#define MORE_DIGITS	BIT(DIGIT_BITS)

bool rnic_marshal_check(struct marshal *m, bool condition, const char *failure)
{
	if (!condition && !m->failure)
		m->failure = failure;
	return !m->failure;
}

static void put(struct marshal *m, const void *data, size_t len)
{
	if (len > m->size - m->at) {
		size_t size = m->size + m->size / 2 + len;
		uint8_t *out = realloc(m->out, size);

		if (!out) {
			marshal_allocated(m, false);
			return;
		}
		m->out = out;
		m->size = size;
	}
	memcpy(m->out + m->at, data, len);
}

const uint8_t *rnic_marshal_span(struct marshal *m, const void *data, size_t len)
{
	if (m->loading && marshal_require(m, len <= m->size - m->at))
		data = m->in + m->at;
	else if (!m->failure && len)
		put(m, data, len);
	if (m->failure)
		return NULL;
	m->at += len;
	return data;
}

void rnic_marshal_bytes(struct marshal *m, void *data, size_t len)
{
	const uint8_t *span = rnic_marshal_span(m, data, len);

	if (m->loading && span)
		memcpy(data, span, len);
}

static void put_number(struct marshal *m, uint64_t value)
{
	do {
		uint8_t digit = value % MORE_DIGITS | (value >= MORE_DIGITS ? MORE_DIGITS : 0);

		rnic_marshal_bytes(m, &digit, sizeof(digit));
		value >>= DIGIT_BITS;
	} while (value);
}

static uint64_t get_number(struct marshal *m)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64; shift += DIGIT_BITS) {
		uint8_t digit = 0;

		rnic_marshal_bytes(m, &digit, sizeof(digit));
		if (digit % MORE_DIGITS > UINT64_MAX >> shift)
			break;
		value |= (uint64_t)(digit % MORE_DIGITS) << shift;
		if (digit < MORE_DIGITS)
			return value;
	}
	return marshal_require(m, false);
}

uint64_t rnic_marshal_number(struct marshal *m, uint64_t value, uint64_t max)
{
	if (m->loading)
		value = get_number(m);
	else
		put_number(m, value);
	return marshal_require(m, value <= max) || !m->loading ? value : 0;
}

/* No node loads twice, which bounds the recursion. */
static void marshal_siblings(struct marshal *m, struct heap_node **link, uint64_t earliest,
			     marshal_node_fn *identify, void *context)
{
	while (marshal_flag(m, *link)) {
		struct heap_node *node = identify(m, *link, context);
		uint64_t key;

		if (!node)
			return;
		key = rnic_marshal_number(m, node->key, MARSHAL_MAX_TIME);
		if (!marshal_require(m, key >= earliest && rnic_heap_holds(node) != m->loading))
			return;
		if (m->loading) {
			*node = (struct heap_node){ .key = key, .link = link };
			*link = node;
		}
		marshal_siblings(m, &node->child, key, identify, context);
		link = &node->sibling;
	}
}

void rnic_marshal_heap(struct marshal *m, struct heap *heap, uint64_t earliest,
		       marshal_node_fn *identify, void *context)
{
	marshal_siblings(m, &heap->min, earliest, identify, context);
	marshal_require(m, !heap->min || !heap->min->sibling);
}
