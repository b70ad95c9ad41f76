/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The faults that a host has injected with rnic_fault_inject(), and where they strike. */
#ifndef HW_MODEL_FAULT_H
#define HW_MODEL_FAULT_H

#include "nic/inject.h"
#include "nic/nic.h"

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
