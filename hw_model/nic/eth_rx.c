// SPDX-License-Identifier: GPL-2.0-or-later
/* Ethernet receive, with its filters and offloads. */
#include "nic/device.h"
#include "nic/eth.h"

#define WRITTEN_AT	offsetof(struct rnic_rx_desc, length)

static bool passes_mac_filter(const struct nic_port *port, const uint8_t *mac)
{
	uint32_t lo = mac[0] | mac[1] << 8 | mac[2] << 16 | (uint32_t)mac[3] << 24;
	uint32_t hi = mac[4] | mac[5] << 8 | RNIC_MAC_FILTER_VALID;

	if (mac_is_broadcast(mac) || (mac_is_multicast(mac) && port->control & RNIC_PORT_ALLMULTI))
		return true;
	for (size_t i = 0; i < NIC_MAC_FILTERS; i++)
		if (port->mac_filters[i].hi == hi && port->mac_filters[i].lo == lo)
			return true;
	return false;
}

static bool passes_vlan_filter(const struct nic_port *port, const uint8_t *frame, size_t len)
{
	uint16_t id;

	if (!(port->control & RNIC_PORT_VLAN_FILTER) || !ether_has_vlan(frame, len))
		return true;
	id = ether_vlan_tci(frame) & VLAN_ID_MASK;
	return !id || port->vlan_filter[id / 32] & BIT(id % 32);
}

/* Fills in the hash, if there is one. */
static struct nic_eth_ring *receive_ring(struct nic *nic, const uint8_t *frame, size_t len,
					 struct rnic_rx_desc *last)
{
	if (nic->port.control & RNIC_PORT_RSS) {
		const struct nic_rss *rss = &nic->port.rss;
		struct nic_eth_ring *eth;
		uint32_t hash = 0;

		last->flags |= htole16(rss_hash(rss, frame, len, &hash));
		last->hash = htole32(hash);
		eth = rnic_table_get(&nic->eth_rings, rss->rings[hash % RNIC_RSS_ENTRIES]);
		if (eth && !eth->transmits)
			return eth;
	}
	for (uint32_t id = 0; id < nic->eth_rings.size; id++) {
		struct nic_eth_ring *eth = nic->eth_rings.slots[id];

		if (eth && !eth->transmits)
			return eth;
	}
	return NULL;
}

/* Fetches enough descriptors for @len bytes and returns how many, or 0. */
static uint32_t fetch_descriptors(struct nic *nic, struct nic_eth_ring *eth,
				  struct rnic_rx_desc *descs, size_t len)
{
	uint32_t limit = min_u32(ring_used(&eth->ring), NIC_MAX_ETH_FRAGS);
	size_t room = 0;

	for (uint32_t i = 0; i < limit && eth_fetch(nic, eth, i, &descs[i]); i++) {
		room += le16toh(descs[i].size);
		if (room >= len)
			return i + 1;
	}
	return 0;
}

/* @last holds what only the frame's last descriptor reports. */
static void scatter(struct nic *nic, struct nic_eth_ring *eth, const struct rnic_rx_desc *descs,
		    uint32_t count, const uint8_t *data, size_t len, struct rnic_rx_desc last)
{
	for (uint32_t i = 0; i < count; i++) {
		size_t piece = min_u32(len, le16toh(descs[i].size));
		struct rnic_rx_desc done = { .status = RNIC_ETH_DONE };

		if (!eth->stopped && !dma_write(nic, le64toh(descs[i].addr), data, piece))
			last.status |= RNIC_ETH_ERROR;
		if (i == count - 1)
			done = last;
		done.length = htole16(piece);
		fault_garble(nic, GARBAGE_ETHERNET, &done, offsetof(struct rnic_rx_desc, status));
		eth_hand_back(nic, eth, (const uint8_t *)&done + WRITTEN_AT,
			      sizeof(done) - WRITTEN_AT);
		data += piece;
		len -= piece;
	}
	if (last.status & RNIC_ETH_ERROR)
		nic_drop(nic, RNIC_CNT_ETH_BAD_DESCRIPTOR,
			 "frame for Ethernet ring %u: a buffer is out of reach", eth->id);
	eth_notify(nic, eth);
}

/* IPv6 neighbour discovery and its like, and IEEE 802.1's protocols such as LLDP. */
static bool is_link_local_multicast(const uint8_t *mac)
{
	return !memcmp(mac, "\x33\x33\xff", 3) || !memcmp(mac, "\x33\x33\0\0", 4) ||
	       !memcmp(mac, "\x01\x80\xc2", 3);
}

void eth_receive(struct nic *nic, const uint8_t *frame, size_t len)
{
	struct rnic_rx_desc last = { .flags = htole16(RNIC_RX_LAST), .status = RNIC_ETH_DONE };
	struct rnic_rx_desc descs[NIC_MAX_ETH_FRAGS];
	const struct nic_port *port = &nic->port;
	uint8_t copy[NIC_MAX_FRAME], *data = copy;
	struct nic_eth_ring *eth;
	uint32_t count;

	/* The filters and the checksum must see the bytes that the guest will. */
	memcpy(copy, frame, len);
	if (!(port->control & RNIC_PORT_PROMISC) &&
	    !(passes_mac_filter(port, data) && passes_vlan_filter(port, data, len))) {
		nic_count(nic, RNIC_CNT_RX_FILTERED);
		nic_trace(nic, is_link_local_multicast(data) ? NIC_TRACE_IGNORED : NIC_TRACE_DROP,
			  "frame for %s on VLAN %u: no filter has that MAC and VLAN",
			  rnic_mac_text(data).s,
			  ether_has_vlan(data, len) ? ether_vlan_tci(data) & VLAN_ID_MASK : 0);
		return;
	}

	if (port->control & RNIC_PORT_VLAN_STRIP && ether_has_vlan(data, len)) {
		last.flags |= htole16(RNIC_RX_VLAN);
		last.vlan_tci = htole16(ether_vlan_tci(data));
		data = memmove(data + VLAN_TAG_SIZE, data, ETHER_TYPE_AT);
		len -= VLAN_TAG_SIZE;
	}

	eth = receive_ring(nic, data, len, &last);
	count = eth ? fetch_descriptors(nic, eth, descs, len) : 0;
	if (!count) {
		nic_drop(nic, RNIC_CNT_ETH_RX_NO_BUFFER,
			 "frame of %zu bytes: too few Ethernet buffers are posted", len);
		return;
	}
	last.csum = htobe16(rnic_inet_sum(data + ETHER_HEADER_SIZE, len - ETHER_HEADER_SIZE));
	scatter(nic, eth, descs, count, data, len, last);
}
