/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Injected faults that drop, corrupt or mark chosen packets. */
#ifndef HW_MODEL_NIC_TRANSPORT_FAULT_H
#define HW_MODEL_NIC_TRANSPORT_FAULT_H

#include "nic/mem/bus.h"

struct nic_packet_faults {
	unsigned int count;
	uint64_t fired;
	struct packet_fault pending[MAX_PACKET_FAULTS];
};

/* What is to happen to a packet. Only called with @faults->count above 0. */
enum packet_action rnic_packet_faults_apply(struct nic_bus *bus, struct nic_packet_faults *faults,
					    enum packet_direction direction, uint8_t opcode,
					    uint32_t qpn);

#endif /* HW_MODEL_NIC_TRANSPORT_FAULT_H */
