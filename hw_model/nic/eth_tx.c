// SPDX-License-Identifier: GPL-2.0-or-later
/* Ethernet transmit, with its offloads. */
#include "nic/device.h"
#include "nic/eth.h"

#define KNOWN_FLAGS	(RNIC_TX_LAST | RNIC_TX_CSUM | RNIC_TX_VLAN)

struct tx_frame {
	struct rnic_tx_desc descs[NIC_MAX_ETH_FRAGS];
	uint32_t count;
	uint8_t *data;
	size_t length;
};

static bool has_flag(const struct rnic_tx_desc *desc, uint16_t flag)
{
	return le16toh(desc->flags) & flag;
}

/* Counts a frame with too many to its end, so that its tail is not sent as another. */
static bool fetch_descriptors(struct nic *nic, struct nic_eth_ring *eth, struct tx_frame *tx)
{
	struct rnic_tx_desc *desc;

	tx->count = 0;
	do {
		desc = &tx->descs[min_u32(tx->count, NIC_MAX_ETH_FRAGS - 1)];
		if (!eth_fetch(nic, eth, tx->count++, desc))
			return false;
	} while (!has_flag(desc, RNIC_TX_LAST) && tx->count < ring_used(&eth->ring));
	return true;
}

/* This and the next two return what is wrong with the frame, or NULL. */
static const char *gather(struct nic *nic, struct tx_frame *tx, size_t room)
{
	if (tx->count > NIC_MAX_ETH_FRAGS)
		return "it has too many descriptors";
	if (tx->descs[0].priority >= RNIC_PRIORITIES)
		return "there is no such priority";
	if (!has_flag(&tx->descs[tx->count - 1], RNIC_TX_LAST))
		return "it has no last descriptor";

	tx->length = 0;
	for (uint32_t i = 0; i < tx->count; i++) {
		const struct rnic_tx_desc *desc = &tx->descs[i];
		size_t piece = le16toh(desc->length);

		if (le16toh(desc->flags) & ~KNOWN_FLAGS || !IS_ZERO(desc->reserved))
			return "a reserved field is set";
		if (piece > room - tx->length)
			return "it exceeds the MTU";
		if (!dma_read(nic, le64toh(desc->addr), tx->data + tx->length, piece))
			return "a buffer is out of reach";
		tx->length += piece;
	}
	return tx->length < ETHER_HEADER_SIZE ? "it is shorter than a MAC header" : NULL;
}

static const char *insert_checksum(struct tx_frame *tx)
{
	size_t start = le16toh(tx->descs[0].csum_start);
	size_t field = start + le16toh(tx->descs[0].csum_offset);
	uint16_t checksum;

	if (field + sizeof(checksum) > tx->length)
		return "its checksum lies outside it";
	checksum = (uint16_t)~inet_sum(tx->data + start, tx->length - start);
	put_be16(tx->data + field, checksum ? checksum : 0xffff);
	return NULL;
}

static const char *assemble(struct nic *nic, struct tx_frame *tx, uint8_t *frame)
{
	const struct rnic_tx_desc *first = &tx->descs[0];
	size_t tag = has_flag(first, RNIC_TX_VLAN) ? VLAN_TAG_SIZE : 0;
	const char *fault;

	/* Leaving room in front means that only the addresses move for a tag. */
	tx->data = frame + tag;
	fault = gather(nic, tx, NIC_MAX_FRAME - tag);
	if (!fault && has_flag(first, RNIC_TX_CSUM))
		fault = insert_checksum(tx);
	if (fault)
		return fault;

	if (tag) {
		memmove(frame, tx->data, ETHER_TYPE_AT);
		ether_put_vlan(frame, le16toh(first->vlan_tci));
		tx->length += tag;
	}
	return ether_payload_size(frame, tx->length) > nic->port.mtu ? "it exceeds the MTU" : NULL;
}

/* Looks ahead, since a pause of the last frame's priority must not hold up the next. */
static bool find_priority(struct nic *nic, struct nic_eth_ring *eth)
{
	struct rnic_tx_desc desc;

	if (!ring_used(&eth->ring) || !eth_fetch(nic, eth, 0, &desc))
		return false;
	eth->flow.priority = desc.priority % RNIC_PRIORITIES;
	return true;
}

void eth_schedule(struct nic *nic, struct nic_eth_ring *eth)
{
	if (list_empty(&eth->flow.node) && find_priority(nic, eth))
		sched_wake(nic, &eth->flow);
}

enum flow_result eth_transmit(struct nic *nic, struct nic_flow *flow)
{
	struct nic_eth_ring *eth = container_of(flow, struct nic_eth_ring, flow);
	uint8_t status = RNIC_ETH_DONE;
	struct tx_frame tx;
	const char *fault;
	uint8_t *frame;

	if (!ring_used(&eth->ring))
		return FLOW_IDLE;
	frame = port_frame_buffer(nic);
	if (!frame)
		return FLOW_BLOCKED;
	if (!fetch_descriptors(nic, eth, &tx))
		return FLOW_IDLE;

	fault = assemble(nic, &tx, frame);
	if (fault) {
		nic_drop(nic, RNIC_CNT_ETH_BAD_DESCRIPTOR, "frame from Ethernet ring %u: %s",
			 eth->id, fault);
		status |= RNIC_ETH_ERROR;
	} else {
		port_send_frame(nic, frame, tx.length, flow->priority);
	}

	eth->ring.consumer += tx.count - 1;
	eth_hand_back(nic, eth, &status, sizeof(status));
	eth_notify(nic, eth);
	return find_priority(nic, eth) ? FLOW_MORE : FLOW_IDLE;
}
