/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The function's PCI configuration space. */
#ifndef VFIO_USER_CONFIG_SPACE_H
#define VFIO_USER_CONFIG_SPACE_H

#include <linux/pci_regs.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MSIX_BAR_SIZE	4096
#define MSIX_PBA_OFFSET	2048

struct config_space {
	uint8_t bytes[PCI_CFG_SPACE_EXP_SIZE];
	uint8_t writable[PCI_CFG_SPACE_EXP_SIZE];	/* masks */
};

void config_reset(struct config_space *config);
/* The range lies within the space. Returns true if the write starts a function-level reset. */
bool config_write(struct config_space *config, size_t offset, const uint8_t *data, size_t len);

static inline bool config_bus_master(const struct config_space *config)
{
	return config->bytes[PCI_COMMAND] & PCI_COMMAND_MASTER;
}

#endif /* VFIO_USER_CONFIG_SPACE_H */
