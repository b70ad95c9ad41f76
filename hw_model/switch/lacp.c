// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/drop.h"
#include "switch/lacp.h"

#define FAST_PERIOD_NS		(1000 * NS_PER_MS)
#define SLOW_PERIOD_NS		(30 * FAST_PERIOD_NS)
#define PERIODS_TO_EXPIRY	3
#define LEAST_GAP_NS		(FAST_PERIOD_NS / 3)

#define SUBTYPE_LACP		1
#define VERSION			1
#define TLV_HEADER_SIZE		2
#define INFO_TLV_SIZE		20
#define COLLECTOR_TLV_SIZE	16
#define ACTOR_AT		(ETHER_HEADER_SIZE + 2)
#define PARTNER_AT		(ACTOR_AT + INFO_TLV_SIZE)
#define COLLECTOR_AT		(PARTNER_AT + INFO_TLV_SIZE)
#define LACPDU_SIZE		(ETHER_HEADER_SIZE + 110)

enum { TLV_ACTOR = 1, TLV_PARTNER, TLV_COLLECTOR };

#define STATE_ACTIVE		BIT(0)
#define STATE_SHORT_TIMEOUT	BIT(1)
#define STATE_AGGREGATION	BIT(2)
#define STATE_IN_SYNC		BIT(3)
#define STATE_COLLECTING	BIT(4)
#define STATE_DISTRIBUTING	BIT(5)
#define STATE_DEFAULTED		BIT(6)
#define STATE_EXPIRED		BIT(7)
/* A partner that has any of these wrong needs to be told. */
#define STATE_ECHOED		(STATE_ACTIVE | STATE_SHORT_TIMEOUT | STATE_AGGREGATION | STATE_IN_SYNC)

static const uint8_t slow_protocols[MAC_SIZE] = { 0x01, 0x80, 0xc2, 0x00, 0x00, 0x02 };

static bool partner_has(const struct switch_port *port, uint8_t state)
{
	return (port->lacp.partner.state & state) == state;
}

bool lacp_distributes(const struct switch_port *port)
{
	return partner_has(port, STATE_IN_SYNC | STATE_COLLECTING);
}

bool lacp_same_partner(const struct switch_port *a, const struct switch_port *b)
{
	return !memcmp(&a->lacp.partner, &b->lacp.partner, offsetof(struct lacp_info, port_priority));
}

static bool speaks_lacp(const struct switch_port *port)
{
	return port->host != PLAN_NOWHERE && port->settings->lag == SETTING_WORD;
}

static void update_group(struct switch_port *port)
{
	port->in_lag = speaks_lacp(port) ? partner_has(port, STATE_AGGREGATION) :
					   port->host != PLAN_NOWHERE && port->settings->lag;
}

static void forget_partner(struct switch_port *port)
{
	port->lacp = (struct lacp){ .due_ns = SWITCH_NEVER, .sent_ns = port->lacp.sent_ns };
	update_group(port);
}

/*
 * All ports have one key, so any can join any group at once. They ask for the long timeout,
 * since a busy host can keep a guest from running for seconds.
 */
static struct lacp_info actor(const struct eth_switch *sw, const struct switch_port *port)
{
	struct lacp_info info = {
		.system_priority = { 0x80 }, .key = { 0, 1 }, .port_priority = { 0x80 },
		.state = STATE_AGGREGATION,
	};

	memcpy(info.system, sw->mac, MAC_SIZE);
	put_be16(info.port, port->number + 1);
	info.state |= partner_has(port, STATE_ACTIVE) ? STATE_IN_SYNC : STATE_DEFAULTED;
	info.state |= partner_has(port, STATE_IN_SYNC) ? STATE_COLLECTING : 0;
	info.state |= lacp_distributes(port) ? STATE_DISTRIBUTING : 0;
	info.state |= port->lacp.expired ? STATE_EXPIRED : 0;
	return info;
}

static bool agree(const struct lacp_info *a, const struct lacp_info *b, uint8_t states)
{
	return !memcmp(a, b, offsetof(struct lacp_info, state)) && !((a->state ^ b->state) & states);
}

static void send_soon(struct eth_switch *sw, struct switch_port *port)
{
	port->lacp.due_ns = min_u64(port->lacp.due_ns, port->lacp.sent_ns + LEAST_GAP_NS);
	port_wake(sw, port);
}

static void record(struct eth_switch *sw, struct switch_port *port, struct lacp_info partner,
		   const struct lacp_info *echo)
{
	struct lacp_info own = actor(sw, port);
	bool distributed = lacp_distributes(port);

	if (partner.state & STATE_AGGREGATION && !agree(echo, &own, STATE_AGGREGATION))
		partner.state &= ~STATE_IN_SYNC;
	if (!agree(echo, &own, STATE_ECHOED) || !agree(&partner, &port->lacp.partner, UINT8_MAX) ||
	    port->lacp.expired)
		send_soon(sw, port);
	port->lacp.partner = partner;
	port->lacp.expired = false;
	port->lacp.expires_ns = sw->now + PERIODS_TO_EXPIRY * SLOW_PERIOD_NS;
	update_group(port);

	/* A bond that turns to another switch sends nothing else to say so. Its system is its address. */
	if (!distributed && lacp_distributes(port) && sw->addresses.movable)
		addresses_follow(&sw->addresses, mac_number(partner.system), port->host);
}

void lacp_receive(struct eth_switch *sw, struct switch_port *port, const uint8_t *frame, size_t len)
{
	struct lacp_info partner, echo;

	if (!port->up || !speaks_lacp(port) || len == ETHER_HEADER_SIZE ||
	    frame[ETHER_HEADER_SIZE] != SUBTYPE_LACP)
		return;
	/* Later versions keep these fields, and a receiver must not check their types. */
	if (len < COLLECTOR_AT + COLLECTOR_TLV_SIZE || frame[ACTOR_AT + 1] != INFO_TLV_SIZE ||
	    frame[PARTNER_AT + 1] != INFO_TLV_SIZE) {
		switch_drop(sw, port, INGRESS, 0, SWITCH_DROP_MALFORMED,
			    "an LACPDU of %zu bytes, with wrong lengths", len);
		return;
	}
	memcpy(&partner, frame + ACTOR_AT + TLV_HEADER_SIZE, sizeof(partner));
	memcpy(&echo, frame + PARTNER_AT + TLV_HEADER_SIZE, sizeof(echo));
	if (partner.state & STATE_ACTIVE)
		record(sw, port, partner, &echo);
	else
		forget_partner(port);
}

static uint8_t *open_tlv(uint8_t *tlv, uint8_t type, uint8_t size)
{
	tlv[0] = type;
	tlv[1] = size;
	return tlv + TLV_HEADER_SIZE;
}

/* The last one tells a partner that has gone silent that it is forgotten. */
size_t lacp_build(struct eth_switch *sw, struct switch_port *port)
{
	uint64_t period_ns = partner_has(port, STATE_SHORT_TIMEOUT) ? FAST_PERIOD_NS : SLOW_PERIOD_NS;
	uint8_t *frame = memset(sw->scratch, 0, LACPDU_SIZE);
	struct lacp_info own;

	port->lacp.sent_ns = sw->now;
	port->lacp.due_ns = min_u64(sw->now + period_ns, port->lacp.expires_ns);
	if (port->lacp.expires_ns <= sw->now)
		forget_partner(port);
	own = actor(sw, port);

	memcpy(mempcpy(frame, slow_protocols, MAC_SIZE), port->mac, MAC_SIZE);
	put_be16(frame + ETHER_TYPE_AT, ETHER_TYPE_SLOW);
	put_be16(frame + ETHER_HEADER_SIZE, SUBTYPE_LACP << 8 | VERSION);
	memcpy(open_tlv(frame + ACTOR_AT, TLV_ACTOR, INFO_TLV_SIZE), &own, sizeof(own));
	memcpy(open_tlv(frame + PARTNER_AT, TLV_PARTNER, INFO_TLV_SIZE), &port->lacp.partner,
	       sizeof(own));
	open_tlv(frame + COLLECTOR_AT, TLV_COLLECTOR, COLLECTOR_TLV_SIZE);
	return LACPDU_SIZE;
}

/* A port that is down stays in its group, so that the others serve the addresses learned on it. */
void lacp_configure(struct eth_switch *sw, struct switch_port *port, bool came_up)
{
	if (!speaks_lacp(port) || !partner_has(port, STATE_ACTIVE)) {
		forget_partner(port);
	} else if (came_up) {
		port->lacp.expired = true;
		port->lacp.expires_ns = sw->now + PERIODS_TO_EXPIRY * FAST_PERIOD_NS;
		port->lacp.partner.state &= ~STATE_IN_SYNC;
		port->lacp.partner.state |= STATE_SHORT_TIMEOUT;
		send_soon(sw, port);
	}
}

void lacp_snapshot(struct marshal *m, struct eth_switch *sw, struct switch_port *port)
{
	struct lacp *lacp = &port->lacp;

	marshal_up_to(m, lacp->sent_ns, sw->now);
	if (!rnic_marshal_number(m, partner_has(port, STATE_ACTIVE), speaks_lacp(port)))
		return;
	rnic_marshal_bytes(m, &lacp->partner, sizeof(lacp->partner));
	marshal_require(m, partner_has(port, STATE_ACTIVE));
	marshal_field(m, lacp->expired);
	marshal_time(m, lacp->expires_ns);
	marshal_time(m, lacp->due_ns);
	update_group(port);
}
