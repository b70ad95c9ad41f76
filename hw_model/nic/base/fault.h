/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values that describe injected faults, which each layer applies where they act. */
#ifndef HW_MODEL_NIC_BASE_FAULT_H
#define HW_MODEL_NIC_BASE_FAULT_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_PACKET_FAULTS	16
#define FAULT_ANY_QP		UINT32_MAX

enum packet_action {
	PACKET_PASS,
	PACKET_DROP,
	PACKET_CORRUPT,
	PACKET_MARK,
};

/* Each is a bit in a mask. */
enum packet_direction { PACKET_SENT = 1, PACKET_RECEIVED = 2 };

enum garbage {
	GARBAGE_REGISTERS	= 0x01,
	GARBAGE_COMMANDS	= 0x02,
	GARBAGE_EVENTS		= 0x04,
	GARBAGE_COMPLETIONS	= 0x08,
	GARBAGE_ETHERNET	= 0x10,
};

/* Lets @skip events pass, and then fires @left times. */
struct countdown {
	uint32_t skip;
	uint32_t left;
};

struct packet_fault {
	enum packet_action action;
	unsigned int directions;
	uint32_t qpn;			/* at this NIC */
	bool opcodes[UINT8_MAX + 1];
	struct countdown countdown;
};

static inline bool countdown_fires(struct countdown *countdown)
{
	if (!countdown->left)
		return false;
	if (countdown->skip) {
		countdown->skip--;
		return false;
	}
	countdown->left--;
	return true;
}

#endif /* HW_MODEL_NIC_BASE_FAULT_H */
