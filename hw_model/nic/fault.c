// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/device.h"
#include "util/random.h"

static bool strikes(struct countdown *countdown)
{
	if (!countdown->left)
		return false;
	if (countdown->spared) {
		countdown->spared--;
		return false;
	}
	countdown->left--;
	return true;
}

/* Every fault counts each packet that matches it. Of two that strike, the older decides. */
enum packet_fate fault_judge_packet(struct nic *nic, enum packet_direction direction,
				    uint8_t opcode, uint32_t qpn)
{
	struct nic_faults *faults = &nic->faults;
	enum packet_fate fate = PACKET_PASS;
	unsigned int kept = 0;

	for (unsigned int i = 0; i < faults->packet_count; i++) {
		struct packet_fault *fault = &faults->packets[i];

		if (fault->directions & direction && fault->opcodes[opcode] &&
		    (fault->qpn == FAULT_ANY_QP || fault->qpn == qpn) &&
		    strikes(&fault->countdown) && !fate)
			fate = fault->fate;
		if (fault->countdown.left && kept++ != i)
			faults->packets[kept - 1] = *fault;
	}
	faults->packet_count = kept;
	faults->packets_struck += fate != PACKET_PASS;
	if (fate == PACKET_DROP)
		nic_trace(nic, NIC_TRACE_DROP, "%s packet %s QP %u: a fault was injected",
			  rnic_opcode_text(opcode).s, direction == PACKET_SENT ? "from" : "for",
			  qpn);
	return fate;
}

bool fault_refuses_command(struct nic *nic)
{
	bool refuses = strikes(&nic->faults.refusals);

	nic->faults.commands_refused += refuses;
	return refuses;
}

/* Half of the bytes stay, so that some garbage gets past the first checks. */
void fault_garble(struct nic *nic, enum garbage kind, void *data, size_t len)
{
	uint8_t *bytes = data;

	for (size_t i = 0; nic->ailments.garbage & kind && i < len; i++) {
		uint64_t random = random_next(&nic->faults.random);

		if (random >> 8 & 1)
			bytes[i] = (uint8_t)random;
	}
}
