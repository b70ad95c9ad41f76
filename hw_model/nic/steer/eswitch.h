/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The embedded switch of a card with VFs: which functions get a frame, and what a VF may send. */
#ifndef HW_MODEL_NIC_STEER_ESWITCH_H
#define HW_MODEL_NIC_STEER_ESWITCH_H

#include "nic/steer/steer.h"

struct nic_eswitch {
	struct nic_steer *pf;
	bool any_trusted;
	uint32_t count;
	/* The active VFs. Their addresses are copied here, so that a search reads little. */
	struct {
		uint8_t mac[MAC_SIZE];
		struct nic_steer *steer;
	} vfs[NIC_MAX_VFS];
};

/* After a change in any VF's settings, the switch is cleared and given each active VF again. */
void rnic_eswitch_clear(struct nic_eswitch *eswitch);
void rnic_eswitch_add(struct nic_eswitch *eswitch, struct nic_steer *vf);

/* These three serve struct nic_port_client. */
void rnic_eswitch_receive(struct nic_eswitch *eswitch, struct roce_packet *pkt);
void rnic_eswitch_loop(struct nic_eswitch *eswitch, struct roce_packet *pkt,
		       struct nic_steer *sender, unsigned int destinations);
unsigned int rnic_eswitch_forward(struct nic_eswitch *eswitch, struct nic_steer *sender,
				  const uint8_t *frame, size_t len);

#endif /* HW_MODEL_NIC_STEER_ESWITCH_H */
