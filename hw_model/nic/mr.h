/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory regions: the only way from a key to host memory. */
#ifndef HW_MODEL_MR_H
#define HW_MODEL_MR_H

#include "nic/dma.h"

/* Whose keys a QP may use. */
struct nic_domain {
	uint64_t serial;	/* unlike a QP's number, never used again */
	uint32_t pd;
	bool privileged;
};

/* A range behind a key, local or remote. */
struct nic_sge {
	uint64_t addr;
	uint32_t length;
	uint32_t key;
};

enum mr_fault {
	MR_OK,
	MR_NO_KEY,
	MR_OTHER_PD,
	MR_OTHER_QP,
	MR_PRIVILEGED,
	MR_NO_RIGHT,
	MR_OUT_OF_RANGE,
	MR_MISALIGNED,
	MR_BUS_ERROR,
};

enum mr_rule {
	MR_WHOLE,		/* each range that is touched lies in its region */
	MR_USED_PART,		/* only the bytes that are copied need to */
	MR_ALIGNED,		/* as MR_WHOLE, and the memory behind it is aligned for an atomic */
};

/* One use of a list of ranges. */
struct mr_access {
	const struct nic_domain *domain;
	const struct nic_sge *sges;
	uint32_t count;
	uint32_t rights;	/* RNIC_ACCESS_* */
	enum mr_rule rule;
};

/* A fault in any of these four is described in nic->detail. */
enum mr_fault mr_check(struct nic *nic, const struct mr_access *access);
/* Checks all but the range, for a single key. */
enum mr_fault mr_check_key(struct nic *nic, const struct mr_access *access);
/*
 * Both copy @len bytes at @offset of the ranges laid end to end, which must
 * reach that far. With @ends_message, the last byte is written last.
 */
enum mr_fault mr_read(struct nic *nic, const struct mr_access *access, uint32_t offset,
		      uint8_t *buf, uint32_t len);
enum mr_fault mr_write(struct nic *nic, const struct mr_access *access, uint32_t offset,
		       const uint8_t *buf, uint32_t len, bool ends_message);

/* Each returns why it was refused, or NULL. */
const char *key_register(struct nic *nic, const struct nic_domain *domain,
			 const struct rnic_wqe_reg *wqe);
const char *key_bind(struct nic *nic, const struct nic_domain *domain,
		     const struct rnic_wqe_bind *wqe);
const char *key_invalidate(struct nic *nic, const struct nic_domain *domain, uint32_t key,
			   bool by_peer);

#endif /* HW_MODEL_MR_H */
