/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The faults that a host has injected with nic_inject(), and where they strike. */
#ifndef HW_MODEL_FAULT_H
#define HW_MODEL_FAULT_H

#include "nic/nic.h"

#define MAX_PACKET_FAULTS	16
#define FAULT_ANY_QP		UINT32_MAX

enum packet_fate {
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

/* Lets @spared pass, and then strikes @left times. */
struct countdown {
	uint32_t spared;
	uint32_t left;
};

struct packet_fault {
	enum packet_fate fate;
	unsigned int directions;
	uint32_t qpn;			/* at this NIC */
	bool opcodes[UINT8_MAX + 1];
	struct countdown countdown;
};

/* Those that a reset does not end. */
struct nic_faults {
	struct packet_fault packets[MAX_PACKET_FAULTS];
	unsigned int packet_count;
	struct countdown refusals;
	uint64_t packets_struck;
	uint64_t commands_refused;
	uint64_t random;
};

/* Those that a reset ends. */
struct nic_ailments {
	bool commands_hang;
	bool reads_ones;
	unsigned int garbage;
};

/* Only called with @packet_count above 0. */
enum packet_fate fault_judge_packet(struct nic *nic, enum packet_direction direction,
				    uint8_t opcode, uint32_t qpn);
bool fault_refuses_command(struct nic *nic);
/* If there is to be garbage of @kind, makes it of @len bytes. */
void fault_garble(struct nic *nic, enum garbage kind, void *data, size_t len);

#endif /* HW_MODEL_FAULT_H */
