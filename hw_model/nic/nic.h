/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The NIC as its host sees it: QEMU, a unit test or a simulator.
 *
 * The host serialises all calls on one NIC, and makes none from inside a host
 * operation. A received frame may be executed at once, with its DMA, completions
 * and interrupts. What is to be sent, and the work of register writes and
 * doorbells, is left to nic_run(). The host calls that after each of them, or
 * each batch, whether at once or later.
 */
#ifndef HW_MODEL_NIC_H
#define HW_MODEL_NIC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "dcb/line.h"

#define NIC_VECTORS		16
#define NIC_DOORBELL_PAGES	1024
/* The doorbell pages, then device memory, rounded up to a power of two. */
#define NIC_DOORBELL_BAR_SIZE	(8U << 20)
#define NIC_MIN_MTU		68
#define NIC_MAX_MTU		9000
/* The MAC header and two tags go on top of the MTU. */
#define NIC_MAX_FRAME		(NIC_MAX_MTU + 22)
#define NIC_MAX_SPEED_MBPS	800000
#define NIC_UNLIMITED		UINT32_MAX
#define NIC_NEVER		UINT64_MAX

enum nic_trace_kind {
	NIC_TRACE_DROP,		/* a frame was dropped */
	NIC_TRACE_IGNORED,	/* so was one of those that every neighbour sends to all */
	NIC_TRACE_QP_ERROR,	/* a request failed, or a QP did */
	NIC_TRACE_RETRY,	/* the transport is recovering */
	NIC_TRACE_GUEST_ERROR,	/* a bad register access, doorbell or command */
};

struct nic_host_ops {
	/* Return false on failure. Writes become visible in the order made. */
	bool (*dma_read)(void *host, uint64_t addr, void *buf, size_t len);
	bool (*dma_write)(void *host, uint64_t addr, const void *buf, size_t len);
	void (*interrupt)(void *host, unsigned int vector);

	/*
	 * Room to build one frame of up to NIC_MAX_FRAME bytes in, which the
	 * NIC may leave unused. After NULL, for a full cable, the host calls
	 * nic_run() once there is room again.
	 */
	uint8_t *(*frame_buffer)(void *host);
	/* Sends what was built in the last frame_buffer(). */
	void (*send_frame)(void *host, size_t len);

	uint64_t (*now_ns)(void *host);
	/* Asks for nic_run() at @deadline_ns, in place of any earlier request. */
	void (*set_timer)(void *host, uint64_t deadline_ns);

	/* Optional: the other end is to lose its link, or may have it again. */
	void (*set_dark)(void *host, bool dark);
	/* Optional. @text is one line with the cause and its values. */
	void (*trace)(void *host, enum nic_trace_kind kind, const char *text);
};

struct nic;

/* Returns NULL without memory. The link starts up. */
struct nic *nic_create(const struct nic_host_ops *ops, void *host, const uint8_t mac[6]);
void nic_destroy(struct nic *nic);
/* A bus or function-level reset. */
void nic_reset(struct nic *nic);

/* Accesses of @size bytes to the register BAR and to the doorbell BAR. */
uint64_t nic_reg_read(struct nic *nic, uint64_t offset, unsigned int size);
void nic_reg_write(struct nic *nic, uint64_t offset, uint64_t value, unsigned int size);
uint64_t nic_doorbell_read(struct nic *nic, uint64_t offset, unsigned int size);
void nic_doorbell_write(struct nic *nic, uint64_t offset, uint64_t value, unsigned int size);

/*
 * What the port is plugged into; at first a line of the top speed with no pacing.
 * The speed and time scale are within their limits, and not 0. A paced NIC
 * sends a frame at the time of its first bit.
 */
void nic_set_line(struct nic *nic, const struct line *line);
/*
 * How fast the NIC works off what it receives: at first NIC_UNLIMITED, and 0
 * stalls it. A reset keeps this and the line. nic_run() follows, as for a frame.
 */
void nic_set_receive_rate(struct nic *nic, uint32_t mbps);
uint32_t nic_receive_rate(const struct nic *nic);
/*
 * For a peer in software on an emulated CPU, which queues all that arrives and serves one QP for
 * long: QPs made from now on send it less at once, and wait longer for it. A reset keeps this.
 */
void nic_set_slow_peer(struct nic *nic, bool slow);

/* Whether the other end sends light. */
void nic_set_link(struct nic *nic, bool up);
/* Always takes the frame, which may lie in memory that its sender can still write. */
void nic_receive(struct nic *nic, const uint8_t *frame, size_t len);

/*
 * Fires due timers, then does up to @budget steps, each about one frame,
 * command or flushed entry. Returns true if it should be called again soon.
 */
bool nic_run(struct nic *nic, unsigned int budget);

/* DCQCN's state, for a host that watches it. */
struct nic_rate {
	uint32_t current_kbps;
	uint32_t target_kbps;
	double alpha;
};

/* False if there is no such QP. */
bool nic_query_rate(struct nic *nic, uint32_t qpn, struct nic_rate *rate);

#endif /* HW_MODEL_NIC_H */
