// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/lldp.h"
#include "wire/packet.h"

#define FAST_FRAMES		5
#define FAST_INTERVAL_NS	(1000 * NS_PER_MS)
/* How many intervals a neighbour remembers a frame for. */
#define HOLD			4
#define TLV_LENGTH_BITS		9

enum tlv_type {
	TLV_END			= 0,
	TLV_CHASSIS		= 1,
	TLV_PORT		= 2,
	TLV_TTL			= 3,
	TLV_SYSTEM_NAME		= 5,
	TLV_ORGANISATION	= 127,
};

#define CHASSIS_IS_MAC		4
#define PORT_IS_MAC		3
#define OUI_IEEE_802_1		0x0080c2

enum dcbx_subtype { DCBX_ETS = 9, DCBX_ETS_RECOMMENDED, DCBX_PFC, DCBX_APP };

#define ALGORITHM_STRICT	0
#define ALGORITHM_ETS		2

#define APP_PRIORITY_SHIFT	5
#define APP_ETHER_TYPE		1
#define APP_UDP_PORT		3
#define APP_DSCP		5

static const uint8_t nearest_bridge[MAC_SIZE] = { 0x01, 0x80, 0xc2, 0x00, 0x00, 0x0e };

/* Writes the header of the TLV at @tlv, whose body ends at @end. */
static uint8_t *close_tlv(uint8_t *tlv, enum tlv_type type, uint8_t *end)
{
	put_be16(tlv, type << TLV_LENGTH_BITS | (end - tlv - sizeof(uint16_t)));
	return end;
}

static uint8_t *put_tlv(uint8_t *tlv, enum tlv_type type, const void *body, size_t len)
{
	return close_tlv(tlv, type, mempcpy(tlv + sizeof(uint16_t), body, len));
}

static uint8_t *put_id(uint8_t *tlv, enum tlv_type type, uint8_t kind, const uint8_t *mac)
{
	uint8_t body[1 + MAC_SIZE] = { kind };

	memcpy(body + 1, mac, MAC_SIZE);
	return put_tlv(tlv, type, body, sizeof(body));
}

static uint8_t *open_dcbx(uint8_t *tlv, enum dcbx_subtype subtype, uint8_t flags)
{
	uint8_t *p = tlv + sizeof(uint16_t);

	put_be32(p, OUI_IEEE_802_1 << 8 | subtype);
	p += sizeof(uint32_t);
	*p++ = flags;
	return p;
}

static uint8_t *put_ets(uint8_t *tlv, enum dcbx_subtype subtype, const struct ets_config *ets)
{
	/* A count of 0 classes means 8. */
	uint8_t *p = open_dcbx(tlv, subtype, 0);

	for (unsigned int priority = 0; priority < DCB_PRIORITIES; priority += 2)
		*p++ = ets->class_of[priority] << 4 | ets->class_of[priority + 1];
	p = mempcpy(p, ets->weights, DCB_CLASSES);
	for (unsigned int class = 0; class < DCB_CLASSES; class++)
		*p++ = ets->ets_classes & BIT(class) ? ALGORITHM_ETS : ALGORITHM_STRICT;
	return close_tlv(tlv, TLV_ORGANISATION, p);
}

static uint8_t *put_pfc(uint8_t *tlv, uint8_t enabled)
{
	uint8_t *p = open_dcbx(tlv, DCBX_PFC, DCB_CLASSES);

	*p++ = enabled;
	return close_tlv(tlv, TLV_ORGANISATION, p);
}

static uint8_t *put_app_entry(uint8_t *p, uint8_t priority, uint8_t selector, uint16_t id)
{
	if (priority == DCB_NO_PRIORITY)
		return p;
	*p++ = priority << APP_PRIORITY_SHIFT | selector;
	put_be16(p, id);
	return p + sizeof(id);
}

static uint8_t *put_app(uint8_t *tlv, const struct classifier *rules)
{
	uint8_t *p = open_dcbx(tlv, DCBX_APP, 0);

	p = put_app_entry(p, rules->roce_v1, APP_ETHER_TYPE, ETHER_TYPE_ROCE);
	p = put_app_entry(p, rules->roce_v2, APP_UDP_PORT, ROCE_UDP_PORT);
	for (unsigned int dscp = 0; rules->trust_dscp && dscp < DCB_DSCP_VALUES; dscp++)
		p = put_app_entry(p, rules->by_dscp[dscp], APP_DSCP, dscp);
	return close_tlv(tlv, TLV_ORGANISATION, p);
}

static void schedule_next(struct eth_switch *sw, struct switch_port *port)
{
	uint64_t interval = sw->settings.lldp_interval_ms * NS_PER_MS;

	if (port->lldp_fast)
		port->lldp_fast--;
	if (port->lldp_fast)
		interval = min_u64(interval, FAST_INTERVAL_NS);
	port->lldp_sent_ns = sw->now;
	port->lldp_due_ns = sw->now + interval;
}

size_t lldp_build(struct eth_switch *sw, struct switch_port *port)
{
	uint8_t *p = sw->scratch, ttl_seconds[sizeof(uint16_t)];

	put_be16(ttl_seconds, HOLD * sw->settings.lldp_interval_ms / 1000 + 1);
	p = mempcpy(p, nearest_bridge, MAC_SIZE);
	p = mempcpy(p, port->mac, MAC_SIZE);
	put_be16(p, ETHER_TYPE_LLDP);
	p += sizeof(uint16_t);

	p = put_id(p, TLV_CHASSIS, CHASSIS_IS_MAC, sw->ports[0].mac);
	p = put_id(p, TLV_PORT, PORT_IS_MAC, port->mac);
	p = put_tlv(p, TLV_TTL, ttl_seconds, sizeof(ttl_seconds));
	p = put_tlv(p, TLV_SYSTEM_NAME, sw->name, strlen(sw->name));
	p = put_ets(p, DCBX_ETS, &port->ets.config);
	p = put_ets(p, DCBX_ETS_RECOMMENDED, &port->ets.config);
	p = put_pfc(p, port->settings->pfc);
	p = put_app(p, port->classifier);
	p = put_tlv(p, TLV_END, "", 0);

	schedule_next(sw, port);
	return p - sw->scratch;
}

void lldp_restart(struct eth_switch *sw, struct switch_port *port)
{
	port->lldp_fast = FAST_FRAMES;
	port->lldp_due_ns = port->settings->dcbx ? sw->now : SWITCH_NEVER;
}

/* An agent that has just started need not wait out the interval. Switches would never stop. */
void lldp_answer(struct eth_switch *sw, struct switch_port *port)
{
	if (!port->settings->dcbx || port->to_switch)
		return;
	port->lldp_due_ns = min_u64(port->lldp_due_ns, port->lldp_sent_ns + FAST_INTERVAL_NS);
	port_wake(sw, port);
}
