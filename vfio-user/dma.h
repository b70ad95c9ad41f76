/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The guest's memory, as far as the client has mapped it. */
#ifndef VFIO_USER_DMA_H
#define VFIO_USER_DMA_H

#include <stdbool.h>
#include <vfio-user/libvfio-user.h>

/* Ready for use when zeroed. */
struct dma {
	void *windows;			/* a tree of tsearch()'s */
	const struct window *latest;
	bool wrote;			/* since the last read */
	bool warned;
};

/* Makes a transfer fail, rather than the program, if the client has cut its file short. */
void dma_catch_faults(void);
void dma_add(struct dma *dma, const vfu_dma_info_t *info);
void dma_remove(struct dma *dma, const vfu_dma_info_t *info);
bool dma_read(struct dma *dma, uint64_t addr, void *buf, size_t len);
bool dma_write(struct dma *dma, uint64_t addr, const void *buf, size_t len);

#endif /* VFIO_USER_DMA_H */
