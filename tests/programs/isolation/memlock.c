// SPDX-License-Identifier: GPL-2.0-only
/* All that pins memory counts against RLIMIT_MEMLOCK, for just as long as it exists. */
#include <sys/mman.h>

#include "isolation.h"

#define DMABUF_PAGES	64

static uint8_t *memory;
static int dmabuf;

static size_t pinned(void)
{
	return own_status("VmPin", 10) * 1024;
}

/* Pins all that the limit allows but @spare bytes. */
static struct ibv_mr *fill_up(size_t spare)
{
	struct ibv_mr *mr = ibv_reg_mr(port.pd, memory, MEMLOCK_BYTES - pinned() - spare, 0);

	CHECK(mr);
	return mr;
}

/* Needs @pages, gets no further with one less, and gives them back. */
#define EXPECT_COST(pages, create, destroy)					\
	do {									\
		size_t before = pinned();					\
		struct ibv_mr *filler = fill_up(((pages) - 1) * PAGE_BYTES);	\
		__typeof__(create) object;					\
										\
		REFUSED(create, ENOMEM);					\
		CHECK_OK(ibv_dereg_mr(filler));					\
		filler = fill_up((pages) * PAGE_BYTES);				\
		object = (create);						\
		CHECK(object);							\
		CHECK_EQ(pinned(), MEMLOCK_BYTES);				\
		CHECK_OK(destroy(object));					\
		CHECK_OK(ibv_dereg_mr(filler));					\
		CHECK_EQ(pinned(), before);					\
	} while (0)

static void create_at_the_limit(void)
{
	struct ibv_qp_init_attr qp = usual_init_attr(IBV_QPT_RC, new_cq(1, NULL));
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = 1, .max_sge = 1 } };

	EXPECT_COST(2, ibv_reg_mr(port.pd, memory + PAGE_BYTES - 1, 2, 0), ibv_dereg_mr);
	EXPECT_COST(DMABUF_PAGES, ibv_reg_dmabuf_mr(port.pd, 0, 1, 0, dmabuf, 0), ibv_dereg_mr);
	EXPECT_COST(1, ibv_create_cq(port.context, 1, NULL, NULL, 0), ibv_destroy_cq);
	EXPECT_COST(2, ibv_create_qp(port.pd, &qp), ibv_destroy_qp);
	EXPECT_COST(1, ibv_create_srq(port.pd, &srq), ibv_destroy_srq);
}

static void grow_at_the_limit(void)
{
	struct ibv_mr *mr = port_register(&port, PAGE_BYTES, 0);
	struct ibv_srq_attr deeper = { .max_wr = 1024 };
	struct ibv_cq *cq = new_cq(1, NULL);
	struct ibv_srq *srq = new_srq(1);
	struct ibv_mr *filler = fill_up(PAGE_BYTES);

	CHECK_EQ(ibv_resize_cq(cq, 1024), ENOMEM);
	CHECK_EQ(ibv_modify_srq(srq, &deeper, IBV_SRQ_MAX_WR), ENOMEM);
	CHECK_EQ(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, memory, BUFFER_BYTES, 0),
		 IBV_REREG_MR_ERR_CMD);
	CHECK_EQ(errno, ENOMEM);
	CHECK_EQ(pinned(), MEMLOCK_BYTES - PAGE_BYTES);

	CHECK_OK(ibv_dereg_mr(filler));
	CHECK_OK(ibv_resize_cq(cq, 1024));
	CHECK_OK(ibv_modify_srq(srq, &deeper, IBV_SRQ_MAX_WR));
	CHECK_OK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, memory, BUFFER_BYTES, 0));
}

static void pin_at_the_limit(void)
{
	memory = mmap(NULL, MEMLOCK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		      -1, 0);
	CHECK(memory != MAP_FAILED);
	create_at_the_limit();
	grow_at_the_limit();
}

CASE(nothing_is_pinned_past_the_memlock_limit)
{
	uint8_t *view;

	/* Only root may open the exporter. */
	dmabuf = new_dmabuf(DMABUF_PAGES * PAGE_BYTES, &view);
	run_unprivileged(pin_at_the_limit);
}
