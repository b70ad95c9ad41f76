/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shared receive queues. */
#ifndef HW_MODEL_SRQ_H
#define HW_MODEL_SRQ_H

#include "nic/cq.h"
#include "nic/wqe.h"

struct nic_srq {
	struct nic_ring ring;
	struct nic_event_source event;	/* its id is the SRQ's number */
	struct nic_cq *cq;		/* only an XRC SRQ has one */
	struct list borrowers;		/* QPs that have one of its entries in use */
	struct list kept;		/* receives whose completion was lost, to be used again */
	uint32_t kept_count;
	uint64_t serial;		/* unlike its number, never used again */
	uint32_t pd;
	uint32_t xrcd;
	uint32_t doorbell_page;
	uint32_t users;			/* QPs created on it */
	uint32_t limit;
};

/* What receive rings, shared or not, must look like. */
extern const struct nic_ring_rules receive_ring_rules;

/* To be called after taking an entry. */
void srq_check_limit(struct nic *nic, struct nic_srq *srq);
/* Takes back an entry whose completion was lost, since software still counts it as posted. */
void srq_keep(struct nic *nic, struct nic_srq *srq, const struct nic_receive *receive);
/* Moves such an entry into @receive, which is in no list. False if there is none. */
bool srq_take_kept(struct nic *nic, struct nic_srq *srq, struct nic_receive *receive);
void srq_free(void *object);

#endif /* HW_MODEL_SRQ_H */
