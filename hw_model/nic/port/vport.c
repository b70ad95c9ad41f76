// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "nic/port/vport.h"
#include "nic/port/vport_sched.h"

/* What Linux sets aside for RoCE's headers. */
#define ROCE_OVERHEAD		96
#define MAC_LOCAL		0x02
#define KNOWN_FLAGS		(RNIC_VF_ACTIVE | RNIC_VF_SPOOF_CHECK | RNIC_VF_TRUSTED)

void rnic_vport_init(struct nic_vport *vport)
{
	if (vport_is_vf(vport))
		(void)snprintf(vport->name, sizeof(vport->name), "VF %u: ", vport->number - 1U);
	list_init(&vport->busy_node);
	rnic_vport_sched_init(vport);
}

void rnic_vport_reset(struct nic_vport *vport)
{
	vport->enabled = false;
	vport->mtu = vport_is_vf(vport) ? NIC_DEFAULT_MTU : NIC_MAX_MTU;
	vport->held = false;
	list_remove(&vport->busy_node);
	for (size_t i = 0; i < ARRAY_SIZE(vport->groups); i++)
		rnic_sched_cancel(&vport->groups[i].flow);
}

static bool settings_valid(const struct rnic_vf_settings *settings)
{
	if (!(settings->flags & RNIC_VF_ACTIVE))
		return IS_ZERO(*settings);
	return !mac_is_multicast(settings->mac) && le16toh(settings->vlan) <= RNIC_VF_MAX_VLAN &&
	       settings->qos < RNIC_PRIORITIES && le32toh(settings->max_rate) <= RNIC_VF_MAX_RATE &&
	       settings->link <= RNIC_VF_LINK_DOWN && !(settings->flags & ~KNOWN_FLAGS) &&
	       !settings->reserved;
}

/* Only the vendor's part changes, so the VFs of one vendor's cards all differ. */
static void choose_mac(const struct nic_vport *vport, uint8_t *mac)
{
	memcpy(mac, vport->port->mac, MAC_SIZE);
	mac[0] |= MAC_LOCAL;
	mac[1] ^= vport->number;
}

bool rnic_vport_configure(struct nic_vport *vport, const struct rnic_vf_settings *settings)
{
	bool new_rate = settings->max_rate != vport->settings.max_rate;

	if (!settings_valid(settings))
		return false;
	vport->settings = *settings;
	vport->tci = le16toh(settings->vlan) | settings->qos << VLAN_PRIORITY_SHIFT;
	if (vport_has(vport, RNIC_VF_ACTIVE) && IS_ZERO(settings->mac))
		choose_mac(vport, vport->settings.mac);
	if (new_rate)
		rnic_vport_open_throttle(vport);
	return true;
}

static enum rnic_link_fault vf_link_fault(const struct nic_vport *vport)
{
	const struct rnic_port *port = vport->port;

	if (vport->settings.link != RNIC_VF_LINK_AUTO)
		return vport->settings.link == RNIC_VF_LINK_UP ? RNIC_LINK_OK :
								 RNIC_LINK_FORCED_DOWN;
	return port->control & RNIC_PORT_ENABLE ? port->phy.status >> RNIC_PORT_FAULT_SHIFT :
						  RNIC_LINK_PF_DOWN;
}

uint32_t rnic_vport_status(const struct nic_vport *vport)
{
	enum rnic_link_fault fault;

	if (!vport_is_vf(vport))
		return vport->port->phy.status;
	fault = vf_link_fault(vport);
	return fault ? fault << RNIC_PORT_FAULT_SHIFT : RNIC_PORT_LINK_UP;
}

bool rnic_vport_is_up(const struct nic_vport *vport)
{
	if (!vport_is_vf(vport))
		return vport->port->control & RNIC_PORT_ENABLE;
	return vport->enabled && !vport->halted && !vf_link_fault(vport);
}

const char *rnic_vport_down_text(const struct nic_vport *vport)
{
	if (!vport_is_vf(vport))
		return rnic_port_down_text(vport->port);
	if (vport->halted)
		return "the function has failed";
	if (!vport->enabled)
		return "its interface is down";
	if (vport->settings.link == RNIC_VF_LINK_DOWN)
		return "the PF has disabled its link";
	return vport->port->control & RNIC_PORT_ENABLE ? rnic_port_down_text(vport->port) :
							 "the PF's interface is down";
}

uint32_t rnic_vport_path_mtu(const struct nic_vport *vport)
{
	uint32_t mtu = BIT(RNIC_MAX_LOG_MTU);

	while (mtu > BIT(RNIC_MIN_LOG_MTU) && mtu + ROCE_OVERHEAD > vport_mtu(vport))
		mtu /= 2;
	return mtu;
}

uint8_t rnic_vport_priority(const struct nic_vport *vport, struct frame_marks marks,
			    uint8_t wanted)
{
	uint8_t priority;

	if (vport->tci) {
		marks.tagged = true;
		marks.vlan_tci = vport->tci;
		wanted = vport->settings.qos;
	}
	priority = rnic_classify(&vport->port->dcb.rules, &marks);
	return priority == DCB_NO_PRIORITY ? wanted : priority;
}
