// SPDX-License-Identifier: GPL-2.0-only
/* Checks what the device says of itself, so that the rest can rely on it. */

#include <linux/etherdevice.h>
#include <linux/sizes.h>

#include "device.h"

/* Queue numbers and key indexes have 24 bits. */
#define RNIC_MAX_OBJECTS	BIT(24)
/* Keeps the size of any ring within 31 bits. */
#define RNIC_MAX_LOG_ENTRIES	21
/* The verbs give a GID index 8 bits. */
#define RNIC_MAX_GIDS		256
/* As many as the register map has room for. */
#define RNIC_MAX_EQS		((RNIC_REG_ETH_PRODUCER(0) - RNIC_REG_EQ_ARM(0)) / 4)
#define RNIC_MAX_MAC_FILTERS	((RNIC_REG_VLAN_FILTER(0) - RNIC_REG_MAC_FILTER_LO(0)) / 8)

/* Each entry of a receive ring holds a page. */
#define RNIC_MAX_ETH_DESC	8192U
/* What RNIC_MIN_ETH_FRAGS receive buffers are sure to hold. */
#define RNIC_MAX_MTU		12000

static u32 rnic_max_entries(u8 log_entries)
{
	return 1U << min_t(u8, log_entries, RNIC_MAX_LOG_ENTRIES);
}

/* For the core or a client, which needs more of @what than the device has. */
int rnic_falls_short(struct rnic_dev *dev, const char *what)
{
	return dev_err_probe(&dev->pdev->dev, -ENODEV, "the device falls short in its %s\n", what);
}

/* Processes map device memory, so it is used only if it lies in the BAR, behind the doorbells. */
static void rnic_parse_memory(struct rnic_limits *lim, const struct rnic_device_info *info,
			      u64 bar_size)
{
	u64 offset = le32_to_cpu(info->memory_offset);
	u64 size = le32_to_cpu(info->memory_size);
	bool usable = PAGE_ALIGNED(offset) && offset + size <= bar_size &&
		      offset >> RNIC_PAGE_SHIFT >= lim->doorbell_pages;

	lim->memory_offset = usable ? offset : 0;
	lim->memory_size = usable ? round_down(size, PAGE_SIZE) : 0;
}

int rnic_parse_limits(struct rnic_dev *dev, const struct rnic_device_info *info)
{
	u64 bar_size = min_t(u64, pci_resource_len(dev->pdev, RNIC_BAR_DOORBELLS), U32_MAX);
	u32 room = rnic_send_room(RNIC_MAX_LOG_STRIDE);
	struct rnic_limits *lim = &dev->limits;

	lim->caps = le64_to_cpu(info->caps);
	lim->page_sizes = le64_to_cpu(info->page_sizes) & (SZ_4K | SZ_2M | SZ_1G);
	lim->max_mr_size = min(le64_to_cpu(info->max_mr_size), RNIC_MAX_PAGES << RNIC_PAGE_SHIFT);
	lim->max_qp = min_t(u32, le32_to_cpu(info->max_qp), RNIC_MAX_OBJECTS);
	lim->max_cq = min_t(u32, le32_to_cpu(info->max_cq), RNIC_MAX_OBJECTS);
	lim->max_mr = min_t(u32, le32_to_cpu(info->max_mr), RNIC_MAX_OBJECTS);
	lim->max_pd = min_t(u32, le32_to_cpu(info->max_pd), RNIC_MAX_OBJECTS);
	lim->max_srq = min_t(u32, le32_to_cpu(info->max_srq), RNIC_MAX_OBJECTS);
	lim->max_xrcd = min_t(u32, le32_to_cpu(info->max_xrcd), RNIC_MAX_OBJECTS);
	lim->max_groups = le16_to_cpu(info->max_groups);
	lim->max_group_qps = le16_to_cpu(info->max_group_qps);
	lim->max_counter_sets = min_t(u32, le32_to_cpu(info->max_counter_sets), RNIC_MAX_OBJECTS);
	lim->max_eq = min_t(u32, le16_to_cpu(info->max_eq), RNIC_MAX_EQS);
	lim->max_gid = min_t(u32, le16_to_cpu(info->max_gid), RNIC_MAX_GIDS);
	lim->max_wqe = rnic_max_entries(info->log_max_wqe);
	lim->max_cqe = rnic_max_entries(info->log_max_cqe);
	lim->max_sge = min_t(u32, info->max_sge, room / sizeof(struct rnic_sge));
	lim->max_inline = min_t(u32, le16_to_cpu(info->max_inline), room);
	lim->max_rd_atomic = info->max_rd_atomic;
	lim->doorbell_pages = min_t(u64, le32_to_cpu(info->doorbell_pages),
				    bar_size >> RNIC_PAGE_SHIFT);
	lim->clock_khz = le32_to_cpu(info->clock_khz);
	lim->max_mtu = min_t(u32, le16_to_cpu(info->max_mtu), RNIC_MAX_MTU);
	lim->mac_filters = min_t(u32, le16_to_cpu(info->mac_filters), RNIC_MAX_MAC_FILTERS);
	lim->max_channels = umin(le16_to_cpu(info->max_eth_rings) /
				 (RNIC_RING_BANKS * RNIC_CHANNEL_RINGS), dev->eth_vectors);
	lim->max_eth_desc = min(rnic_max_entries(info->log_max_eth_desc), RNIC_MAX_ETH_DESC);
	lim->max_eth_frags = min_t(u32, info->max_eth_frags, MAX_SKB_FRAGS + 1);
	lim->ack_delay = min_t(u8, info->ack_delay, RNIC_MAX_TIMER_CODE);
	lim->firmware_major = le16_to_cpu(info->firmware_major);
	lim->firmware_minor = le16_to_cpu(info->firmware_minor);
	ether_addr_copy(lim->mac, info->mac);
	rnic_parse_memory(lim, info, bar_size);

	/* Each client checks its own needs. */
	if (!(lim->page_sizes & RNIC_PAGE_SIZE))
		return rnic_falls_short(dev, "page sizes");
	if (!lim->max_eq || info->log_max_eqe < RNIC_EQ_LOG_ENTRIES)
		return rnic_falls_short(dev, "event queues");
	return 0;
}
