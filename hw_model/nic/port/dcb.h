/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The DCB and congestion control registers, and the settings that they hold. */
#ifndef HW_MODEL_NIC_PORT_DCB_H
#define HW_MODEL_NIC_PORT_DCB_H

#include <roce_nic/dcb.h>

#include "dcb/classify.h"

struct rnic_port;

#define DCB_INDEX(reg)		(((reg) - RNIC_REG_DCB_FIRST) / 4)
#define DCB_REGISTERS		DCB_INDEX(RNIC_REG_DCB_END)

struct nic_dcb {
	uint32_t active[DCB_REGISTERS];
	uint32_t staged[DCB_REGISTERS];
	enum rnic_dcb_result result;
	struct classifier rules;
};

static inline uint32_t dcb_get(const struct nic_dcb *dcb, uint32_t reg)
{
	return dcb->active[DCB_INDEX(reg)];
}

/* Indexed by enum rnic_cc_parameter. */
static inline const uint32_t *dcb_cc(const struct nic_dcb *dcb)
{
	return &dcb->active[DCB_INDEX(RNIC_REG_CC(0))];
}

static inline uint8_t dcb_received_priority(const struct nic_dcb *dcb,
					    const struct frame_marks *marks)
{
	uint8_t priority = rnic_classify(&dcb->rules, marks);

	return priority == DCB_NO_PRIORITY ? dcb_get(dcb, RNIC_REG_DEFAULT_PRIORITY) : priority;
}

static inline bool dcb_has_register(uint64_t offset)
{
	return offset >= RNIC_REG_DCB_COMMIT && offset < RNIC_REG_DCB_END && offset % 4 == 0;
}

void rnic_dcb_init(struct rnic_port *port);
uint32_t rnic_dcb_read(const struct rnic_port *port, uint32_t reg);
/* False if there is no such register to write. */
bool rnic_dcb_write(struct rnic_port *port, uint32_t reg, uint32_t value);

#endif /* HW_MODEL_NIC_PORT_DCB_H */
