// SPDX-License-Identifier: GPL-2.0-only
/* Fast regions, which a kernel consumer maps and registers without sleeping. */

#include "mr.h"

struct ib_mr *rnic_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_num_sg)
{
	/* Consumers count in the host's pages, which may be larger than the device's. */
	u32 max_pages = max_num_sg * (PAGE_SIZE / RNIC_PAGE_SIZE);
	struct rnic_cmd_create_mr cmd = { .type = RNIC_MR_FAST };
	struct rnic_dev *dev = to_rnic_dev(ibpd->device);
	struct rnic_user_buf buf = {};
	struct ib_mr *ibmr;
	int err;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (max_num_sg > RNIC_MAX_FAST_PAGES)
		return ERR_PTR(-EINVAL);

	err = rnic_page_table_alloc(&dev->pdev->dev, &buf.table, max_pages, RNIC_PAGE_SHIFT, 0);
	if (err)
		return ERR_PTR(err);

	ibmr = rnic_mr_create(ibpd, &cmd, 0, &buf);
	if (!IS_ERR(ibmr))
		to_rnic_mr(ibmr)->max_pages = max_pages;
	return ibmr;
}

static int rnic_mr_add_page(struct ib_mr *ibmr, u64 addr)
{
	struct rnic_mr *mr = to_rnic_mr(ibmr);

	if (mr->pages == mr->max_pages)
		return -ENOMEM;

	rnic_page_table_set(&mr->buf.table, mr->pages++, addr);
	return 0;
}

int rnic_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_nents,
		   unsigned int *sg_offset)
{
	unsigned long sizes = to_rnic_dev(ibmr->device)->limits.page_sizes;
	struct rnic_mr *mr = to_rnic_mr(ibmr);
	int mapped;

	if (!mr->max_pages || ibmr->page_size < RNIC_PAGE_SIZE)
		return -EINVAL;

	/* A list that has no gaps in one page size has none in a smaller one. */
	ibmr->page_size = rounddown_pow_of_two(sizes & GENMASK(ilog2(ibmr->page_size), 0));
	mr->pages = 0;
	mapped = ib_sg_to_pages(ibmr, sg, sg_nents, sg_offset, rnic_mr_add_page);

	/* Taken now, since the consumer may choose another iova before it registers. */
	mr->buf.table.list.offset = cpu_to_le32(ibmr->iova & (ibmr->page_size - 1));
	mr->buf.table.list.page_shift = ilog2(ibmr->page_size);
	return mapped;
}

int rnic_write_reg(struct rnic_wqe_reg *reg, const struct ib_reg_wr *wr)
{
	const struct rnic_mr *mr = to_rnic_mr(wr->mr);

	/* Under another region's key, the device could use the table after it is freed. */
	if (!mr->pages || wr->key >> RNIC_KEY_INDEX_SHIFT != mr->obj.id)
		return -EINVAL;

	reg->iova = cpu_to_le64(wr->access & IB_ZERO_BASED ? 0 : mr->ibmr.iova);
	reg->length = cpu_to_le64(mr->ibmr.length);
	reg->key = cpu_to_le32(wr->key);
	reg->access = rnic_region_rights(wr->access);
	reg->pages = mr->buf.table.list;
	return 0;
}
