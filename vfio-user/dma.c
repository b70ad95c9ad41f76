// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libvfio-user maps the client's files. The look-up is ours, since the library's would follow a
 * range past the end of its mapping if the client gave an offset in the middle of a page.
 */
#include <err.h>
#include <search.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "dma.h"
#include "util/base.h"

struct window {
	uint64_t first, last;	/* bus addresses */
	uint8_t *bytes;		/* NULL if the client has given no file */
	uint32_t prot;
};

static _Thread_local sigjmp_buf *volatile on_fault;

static void bus_error(int number)
{
	if (on_fault)
		siglongjmp(*on_fault, 1);
	(void)signal(number, SIG_DFL);
	(void)raise(number);
}

void dma_catch_faults(void)
{
	/* The jump restores no signal mask, which would take a system call for each transfer. */
	const struct sigaction action = { .sa_handler = bus_error, .sa_flags = SA_NODEFER };

	sigaction(SIGBUS, &action, NULL);
}

static bool copy(void *to, const void *from, size_t len)
{
	sigjmp_buf jump;

	if (sigsetjmp(jump, false)) {
		on_fault = NULL;
		return false;
	}
	on_fault = &jump;
	atomic_signal_fence(memory_order_seq_cst);
	memcpy(to, from, len);
	atomic_signal_fence(memory_order_seq_cst);
	on_fault = NULL;
	return true;
}

/* Windows that overlap count as equal, so the tree never holds two such. */
static int compare(const void *left, const void *right)
{
	const struct window *a = left, *b = right;

	return (a->first > b->last) - (a->last < b->first);
}

static struct window *find(struct dma *dma, uint64_t addr)
{
	const struct window key = { .first = addr, .last = addr };
	struct window **node = tfind(&key, &dma->windows, compare);

	return node ? *node : NULL;
}

void dma_add(struct dma *dma, const vfu_dma_info_t *info)
{
	uint64_t first = (uintptr_t)info->iova.iov_base, size = info->iova.iov_len;
	struct window *window, **node = NULL;

	if (info->vaddr)
		size = min_u64(size, (uintptr_t)info->mapping.iov_base + info->mapping.iov_len -
				     (uintptr_t)info->vaddr);
	if (!size || first + size - 1 < first)
		return;

	window = malloc(sizeof(*window));
	if (window) {
		*window = (struct window){ first, first + size - 1, info->vaddr, info->prot };
		node = tsearch(window, &dma->windows, compare);
	}
	if (!node)
		errx(EXIT_FAILURE, "out of memory");
	if (*node != window)
		free(window);
}

void dma_remove(struct dma *dma, const vfu_dma_info_t *info)
{
	struct window *window = find(dma, (uintptr_t)info->iova.iov_base);

	if (!window || window->bytes != info->vaddr)
		return;
	tdelete(window, &dma->windows, compare);
	free(window);
	dma->latest = NULL;
}

static const struct window *window_at(struct dma *dma, uint64_t addr, uint32_t prot)
{
	const struct window *window = dma->latest;

	if (!window || addr < window->first || addr > window->last)
		window = find(dma, addr);
	if (!window || !(window->prot & prot))
		return NULL;
	if (!window->bytes) {
		if (!dma->warned)
			warnx("the guest's RAM is not shared; give QEMU a memory-backend-memfd");
		dma->warned = true;
		return NULL;
	}
	dma->latest = window;
	return window;
}

static bool transfer(struct dma *dma, uint64_t addr, uint8_t *buf, size_t len, uint32_t prot)
{
	if (len && addr + len - 1 < addr)
		return false;
	while (len) {
		const struct window *window = window_at(dma, addr, prot);
		uint8_t *ram;
		size_t part;

		if (!window)
			return false;
		ram = window->bytes + (addr - window->first);
		part = min_u64(len - 1, window->last - addr) + 1;
		if (!(prot == PROT_WRITE ? copy(ram, buf, part) : copy(buf, ram, part)))
			return false;
		addr += part;
		buf += part;
		len -= part;
	}
	return true;
}

bool dma_read(struct dma *dma, uint64_t addr, void *buf, size_t len)
{
	/* As on PCI Express, a read passes neither a write nor another read. */
	if (dma->wrote)
		atomic_thread_fence(memory_order_seq_cst);
	else
		atomic_thread_fence(memory_order_acquire);
	dma->wrote = false;
	return transfer(dma, addr, buf, len, PROT_READ);
}

bool dma_write(struct dma *dma, uint64_t addr, const void *buf, size_t len)
{
	/* After all earlier DMA, whose end this write may announce */
	atomic_thread_fence(memory_order_release);
	dma->wrote = true;
	return transfer(dma, addr, (uint8_t *)buf, len, PROT_WRITE);
}
