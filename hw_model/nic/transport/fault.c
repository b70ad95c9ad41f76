// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/transport/fault.h"
#include "wire/text.h"

/* Every fault counts each packet that matches it. Of two that fire, the older decides. */
enum packet_action rnic_packet_faults_apply(struct nic_bus *bus, struct nic_packet_faults *faults,
					    enum packet_direction direction, uint8_t opcode,
					    uint32_t qpn)
{
	enum packet_action action = PACKET_PASS;
	unsigned int kept = 0;

	for (unsigned int i = 0; i < faults->count; i++) {
		struct packet_fault *fault = &faults->pending[i];

		if (fault->directions & direction && fault->opcodes[opcode] &&
		    (fault->qpn == FAULT_ANY_QP || fault->qpn == qpn) &&
		    countdown_fires(&fault->countdown) && !action)
			action = fault->action;
		if (fault->countdown.left && kept++ != i)
			faults->pending[kept - 1] = *fault;
	}
	faults->count = kept;
	faults->fired += action != PACKET_PASS;
	if (action == PACKET_DROP)
		bus_trace(bus, NIC_TRACE_DROP, "%s packet %s QP %u: a fault was injected",
			  rnic_opcode_text(opcode).s, direction == PACKET_SENT ? "from" : "for",
			  qpn);
	return action;
}
