// SPDX-License-Identifier: GPL-2.0-or-later
#include "baremetal/dcb.h"

/* The MAC header, two tags and the FCS */
#define FRAME_OVERHEAD	26

enum rnic_dcb_result bm_dcb_commit(struct bm_device *dev)
{
	bm_write(dev, RNIC_REG_DCB_COMMIT, 1);
	return bm_read(dev, RNIC_REG_DCB_COMMIT);
}

static enum rnic_dcb_result commit_thresholds(struct bm_device *dev, const uint32_t *xoff,
					      uint32_t gap)
{
	for (unsigned int i = 0; i < RNIC_BUFFERS; i++) {
		bm_write(dev, RNIC_REG_BUFFER_XOFF(i), xoff[i]);
		bm_write(dev, RNIC_REG_BUFFER_XON(i), xoff[i] > gap ? xoff[i] - gap : 0);
	}
	return bm_dcb_commit(dev);
}

enum rnic_dcb_result bm_dcb_commit_with_headroom(struct bm_device *dev, uint32_t mtu,
						 uint32_t cable_bytes,
						 struct bm_small_buffer *small)
{
	uint32_t headroom = rnic_headroom(mtu, bm_read(dev, RNIC_REG_DCB_LINK_DELAY));
	uint32_t frame = mtu + FRAME_OVERHEAD, needed = headroom + 2 * frame;
	uint32_t least = rnic_headroom(mtu, cable_bytes) + 2 * frame;
	uint32_t xoff[RNIC_BUFFERS] = {};
	/* Only what is in force can be read back. */
	enum rnic_dcb_result result = commit_thresholds(dev, xoff, frame);

	if (result != RNIC_DCB_OK)
		return result;
	for (unsigned int priority = 0; priority < RNIC_PRIORITIES; priority++) {
		uint32_t buffer = bm_read(dev, RNIC_REG_PRIORITY_BUFFER(priority));
		uint32_t size = bm_read(dev, RNIC_REG_BUFFER_SIZE(buffer));

		if (!(bm_read(dev, RNIC_REG_PAUSE) & 1U << priority))
			continue;
		if (size < least) {
			*small = (struct bm_small_buffer){ buffer, size, needed };
			return RNIC_DCB_BAD_BUFFERS;
		}
		xoff[buffer] = (size > needed ? size : needed) - headroom;
	}
	return commit_thresholds(dev, xoff, frame);
}
