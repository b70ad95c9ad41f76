// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libvfio-user's own configuration space outlasts a reset, and refuses writes that hardware
 * ignores. There is no AER capability, since QEMU would stop the guest at the first error.
 */
#include <rdma/roce_nic-queue.h>
#include <roce_nic/regs.h>

#include "config_space.h"
#include "nic/card/card.h"
#include "util/base.h"

/* Where the capabilities are */
#define MSIX			0x40
#define EXPRESS			0x50
#define POWER			0x90

#define CLASS_ETHERNET		0x0200
#define REVISION		1
/* What QEMU gives each of its own devices */
#define SUBSYSTEM_VENDOR_ID	0x1af4
#define SUBSYSTEM_ID		0x1100
#define EXPRESS_VERSION		2
#define POWER_VERSION		3
#define FLR_BYTE		(EXPRESS + PCI_EXP_DEVCTL + 1)

#define BAR(index, size) \
	{ PCI_BASE_ADDRESS_0 + 4 * (index), 8, PCI_BASE_ADDRESS_MEM_TYPE_64, -(uint64_t)(size) }
#define CAPABILITY(offset, id, next)	{ offset, 2, (id) | (next) << 8, 0 }

static const struct field {
	unsigned int offset, size;
	uint64_t value, writable;
} fields[] = {
	{ PCI_VENDOR_ID, 2, RNIC_PCI_VENDOR_ID, 0 },
	{ PCI_DEVICE_ID, 2, RNIC_PCI_DEVICE_ID, 0 },
	{ PCI_COMMAND, 2, 0,
	  PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_SERR | PCI_COMMAND_INTX_DISABLE },
	{ PCI_STATUS, 2, PCI_STATUS_CAP_LIST, 0 },
	{ PCI_REVISION_ID, 1, REVISION, 0 },
	{ PCI_CLASS_DEVICE, 2, CLASS_ETHERNET, 0 },
	{ PCI_CACHE_LINE_SIZE, 1, 0, UINT8_MAX },
	BAR(RNIC_BAR_REGS, RNIC_REGS_SIZE),
	BAR(RNIC_BAR_DOORBELLS, NIC_DOORBELL_BAR_SIZE),
	BAR(RNIC_BAR_MSIX, MSIX_BAR_SIZE),
	{ PCI_SUBSYSTEM_VENDOR_ID, 2, SUBSYSTEM_VENDOR_ID, 0 },
	{ PCI_SUBSYSTEM_ID, 2, SUBSYSTEM_ID, 0 },
	{ PCI_CAPABILITY_LIST, 1, MSIX, 0 },
	{ PCI_INTERRUPT_LINE, 1, 0, UINT8_MAX },

	CAPABILITY(MSIX, PCI_CAP_ID_MSIX, EXPRESS),
	{ MSIX + PCI_MSIX_FLAGS, 2, NIC_VECTORS - 1,
	  PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL },
	{ MSIX + PCI_MSIX_TABLE, 4, RNIC_BAR_MSIX, 0 },
	{ MSIX + PCI_MSIX_PBA, 4, MSIX_PBA_OFFSET | RNIC_BAR_MSIX, 0 },

	CAPABILITY(EXPRESS, PCI_CAP_ID_EXP, POWER),
	{ EXPRESS + PCI_EXP_FLAGS, 2, EXPRESS_VERSION | PCI_EXP_TYPE_ENDPOINT << 4, 0 },
	{ EXPRESS + PCI_EXP_DEVCAP, 4, PCI_EXP_DEVCAP_RBER | PCI_EXP_DEVCAP_FLR, 0 },
	{ EXPRESS + PCI_EXP_DEVCTL, 2, 0,
	  PCI_EXP_DEVCTL_CERE | PCI_EXP_DEVCTL_NFERE | PCI_EXP_DEVCTL_FERE | PCI_EXP_DEVCTL_URRE },
	{ EXPRESS + PCI_EXP_LNKCAP, 4, PCI_EXP_LNKCAP_SLS_2_5GB | PCI_EXP_LNKSTA_NLW_X1, 0 },
	{ EXPRESS + PCI_EXP_LNKSTA, 2, PCI_EXP_LNKSTA_CLS_2_5GB | PCI_EXP_LNKSTA_NLW_X1, 0 },

	CAPABILITY(POWER, PCI_CAP_ID_PM, 0),
	{ POWER + PCI_PM_PMC, 2, POWER_VERSION, 0 },
	{ POWER + PCI_PM_CTRL, 2, PCI_PM_CTRL_NO_SOFT_RESET, PCI_PM_CTRL_STATE_MASK },
};

void config_reset(struct config_space *config)
{
	memset(config, 0, sizeof(*config));
	for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
		for (unsigned int i = 0; i < field->size; i++) {
			config->bytes[field->offset + i] = field->value >> 8 * i;
			config->writable[field->offset + i] = field->writable >> 8 * i;
		}
	}
}

bool config_write(struct config_space *config, size_t offset, const uint8_t *data, size_t len)
{
	bool reset = false;

	for (; len; len--, offset++, data++) {
		uint8_t mask = config->writable[offset];

		config->bytes[offset] = (config->bytes[offset] & ~mask) | (*data & mask);
		reset |= offset == FLR_BYTE && *data & PCI_EXP_DEVCTL_BCR_FLR >> 8;
	}
	return reset;
}
