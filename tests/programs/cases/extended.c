// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "extended.h"

#define UD_OPERATIONS	(IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM)
#define UC_OPERATIONS	(UD_OPERATIONS | IBV_QP_EX_WITH_RDMA_WRITE | \
			 IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | IBV_QP_EX_WITH_BIND_MW)
#define RC_OPERATIONS	(UC_OPERATIONS | IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_LOCAL_INV | \
			 IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD | \
			 IBV_QP_EX_WITH_SEND_WITH_INV | IBV_QP_EX_WITH_ATOMIC_WRITE | \
			 IBV_QP_EX_WITH_FLUSH)

struct ibv_qp_init_attr_ex extended_init_attr(enum ibv_qp_type type, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr_ex init = {
		.qp_type = type,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = usual_init_attr(type, cq).cap,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = port.pd,
		.send_ops_flags = RC_OPERATIONS,
	};

	if (type == IBV_QPT_UD || type == IBV_QPT_UC)
		init.send_ops_flags = type == IBV_QPT_UD ? UD_OPERATIONS : UC_OPERATIONS;
	return init;
}

struct end extended_end(struct ibv_qp_init_attr_ex init)
{
	struct end end = { .cq = init.send_cq, .qp = ibv_create_qp_ex(port.context, &init) };

	CHECK(end.qp);
	end.cap = init.cap;
	end.mr = port_register(&port, BUFFER_BYTES, REGION_RIGHTS);
	end.buffer = end.mr->addr;
	return end;
}

struct end usual_end(enum ibv_qp_type type)
{
	return extended_end(extended_init_attr(type, new_cq(4 * QUEUE_DEPTH, NULL)));
}

struct end sharing_end(enum ibv_qp_type type, struct ibv_srq *srq, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr_ex init = extended_init_attr(type, cq);

	init.srq = srq;
	return extended_end(init);
}

struct pair join_ends(struct end a, struct end b)
{
	struct ibv_qp_attr path = path_to(&b);
	struct pair pair = { .a = a, .b = b };

	random_fill(a.buffer, BUFFER_BYTES, a.qp->qp_num);
	path.qp_access_flags = QP_RIGHTS;
	qp_bring_up(a.qp, path, IBV_QPS_RTS);
	path.dest_qp_num = a.qp->qp_num;
	qp_bring_up(b.qp, path, IBV_QPS_RTS);
	if (a.qp->qp_type == IBV_QPT_UD) {
		pair.ah = ibv_create_ah(port.pd, &path.ah_attr);
		CHECK(pair.ah);
	}
	return pair;
}

struct pair extended_pair(enum ibv_qp_type type)
{
	return join_ends(usual_end(type), usual_end(type));
}

struct ibv_sge part_of(const struct ibv_mr *mr, size_t offset, uint32_t length)
{
	return (struct ibv_sge){ (uintptr_t)mr->addr + offset, length, mr->lkey };
}

struct ibv_qp_ex *start_batch(const struct end *end, uint64_t wr_id)
{
	struct ibv_qp_ex *batch = ibv_qp_to_qp_ex(end->qp);

	CHECK(batch);
	ibv_wr_start(batch);
	batch->wr_id = wr_id;
	batch->wr_flags = IBV_SEND_SIGNALED;
	return batch;
}

void set_data(struct ibv_qp_ex *batch, struct ibv_sge sge)
{
	ibv_wr_set_sge(batch, sge.lkey, sge.addr, sge.length);
}

enum ibv_wc_status transfer(const struct end *end, enum ibv_wr_opcode opcode, struct ibv_sge local,
			    uint64_t addr, uint32_t rkey)
{
	struct request request = {
		.wr = { .opcode = opcode, .send_flags = IBV_SEND_SIGNALED, .num_sge = 1,
			.wr.rdma = { .remote_addr = addr, .rkey = rkey } },
		.sge = local,
	};

	CHECK_OK(try_post(end, &request));
	return cq_wait(end->cq).status;
}

void expect_write_denied(const struct pair *pair, uint64_t addr, uint32_t rkey)
{
	CHECK_EQ(transfer(&pair->a, IBV_WR_RDMA_WRITE, part_of(pair->a.mr, 0, 1), addr, rkey),
		 IBV_WC_REM_ACCESS_ERR);
	expect_event(IBV_EVENT_QP_ACCESS_ERR, pair->b.qp);
}

int new_dmabuf(size_t length, uint8_t **view)
{
	int memory = memfd_create("dmabuf", MFD_ALLOW_SEALING);
	int exporter = open("/dev/udmabuf", O_RDWR);
	int dmabuf;

	CHECK(memory >= 0 && exporter >= 0);
	CHECK_OK(ftruncate(memory, length));
	CHECK_OK(fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK));
	*view = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	dmabuf = ioctl(exporter, UDMABUF_CREATE,
		       &(struct udmabuf_create){ .memfd = memory, .size = length });
	CHECK(*view != MAP_FAILED && dmabuf >= 0);
	return dmabuf;
}

struct ibv_srq *new_srq(uint32_t depth)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = depth, .max_sge = 1 } };
	struct ibv_srq *srq = ibv_create_srq(port.pd, &init);

	CHECK(srq);
	return srq;
}

int try_srq_receive(struct ibv_srq *srq, struct ibv_sge sge, uint64_t wr_id)
{
	struct ibv_recv_wr *bad, wr = { .wr_id = wr_id, .sg_list = &sge, .num_sge = 1 };

	return ibv_post_srq_recv(srq, &wr, &bad);
}

struct ibv_mw *new_window(enum ibv_mw_type type)
{
	struct ibv_mw *window = ibv_alloc_mw(port.pd, type);

	CHECK(window);
	return window;
}

struct ibv_mw_bind_info window_on(struct ibv_mr *mr, size_t offset, size_t length, int access)
{
	return (struct ibv_mw_bind_info){ mr, (uintptr_t)mr->addr + offset, length, access };
}

uint32_t bind_window(const struct end *end, struct ibv_mw *window, struct ibv_mw_bind_info info)
{
	struct ibv_mw_bind bind = { .send_flags = IBV_SEND_SIGNALED, .bind_info = info };
	struct request request = { .wr = {
		.opcode = IBV_WR_BIND_MW,
		.send_flags = IBV_SEND_SIGNALED,
		.bind_mw = { .mw = window, .rkey = ibv_inc_rkey(window->rkey), .bind_info = info },
	} };

	if (window->type == IBV_MW_TYPE_1) {
		CHECK_OK(ibv_bind_mw(end->qp, window, &bind));
	} else {
		CHECK_OK(try_post(end, &request));
		window->rkey = request.wr.bind_mw.rkey;
	}
	CHECK_EQ(EXPECT(end, 0, IBV_WC_SUCCESS).opcode, IBV_WC_BIND_MW);
	return window->rkey;
}

void invalidate_key(const struct end *end, uint32_t key)
{
	struct request request = { .wr = {
		.opcode = IBV_WR_LOCAL_INV, .send_flags = IBV_SEND_SIGNALED, .invalidate_rkey = key,
	} };

	CHECK_OK(try_post(end, &request));
	CHECK_EQ(EXPECT(end, 0, IBV_WC_SUCCESS).opcode, IBV_WC_LOCAL_INV);
}

struct ibv_xrcd *try_open_xrcd(int fd)
{
	struct ibv_xrcd_init_attr init = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = fd,
		.oflags = O_CREAT,
	};

	return ibv_open_xrcd(port.context, &init);
}

struct ibv_xrcd *open_xrcd(int fd)
{
	struct ibv_xrcd *xrcd = try_open_xrcd(fd);

	CHECK(xrcd);
	return xrcd;
}

struct ibv_srq *try_xrc_srq(struct ibv_xrcd *xrcd, struct ibv_cq *cq, uint32_t depth)
{
	struct ibv_srq_init_attr_ex init = {
		.attr = { .max_wr = depth, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = port.pd,
		.xrcd = xrcd,
		.cq = cq,
	};

	return ibv_create_srq_ex(port.context, &init);
}

struct ibv_srq *new_xrc_srq(struct ibv_xrcd *xrcd, struct ibv_cq *cq)
{
	struct ibv_srq *srq = try_xrc_srq(xrcd, cq, QUEUE_DEPTH);

	CHECK(srq);
	return srq;
}

struct ibv_qp *try_xrc_target(struct ibv_xrcd *xrcd)
{
	struct ibv_qp_init_attr_ex init = {
		.qp_type = IBV_QPT_XRC_RECV, .comp_mask = IBV_QP_INIT_ATTR_XRCD, .xrcd = xrcd,
	};

	return ibv_create_qp_ex(port.context, &init);
}

struct ibv_qp *new_xrc_target(struct ibv_xrcd *xrcd)
{
	struct ibv_qp *qp = try_xrc_target(xrcd);

	CHECK(qp);
	return qp;
}

uint32_t srq_number(struct ibv_srq *srq)
{
	uint32_t number = 0;

	CHECK_OK(ibv_get_srq_num(srq, &number));
	return number;
}

struct ibv_device_attr_ex extended_limits(void)
{
	struct ibv_device_attr_ex limits;

	CHECK_OK(ibv_query_device_ex(port.context, NULL, &limits));
	return limits;
}

struct ibv_cq_ex *new_extended_cq(uint32_t flags, struct ibv_pd *domain)
{
	struct ibv_cq_init_attr_ex init = {
		.cqe = 4 * QUEUE_DEPTH,
		.channel = ibv_create_comp_channel(port.context),
		.wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_IMM | IBV_WC_EX_WITH_QP_NUM |
			    IBV_WC_EX_WITH_SRC_QP | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS | (domain ? IBV_CQ_INIT_ATTR_MASK_PD : 0),
		.flags = flags,
		.parent_domain = domain,
	};
	struct ibv_cq_ex *cq = ibv_create_cq_ex(port.context, &init);

	CHECK(init.channel && cq);
	return cq;
}

uint64_t device_clock(void)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };

	CHECK_OK(ibv_query_rt_values_ex(port.context, &values));
	CHECK_EQ(values.comp_mask, IBV_VALUES_MASK_RAW_CLOCK);
	return values.raw_clock.tv_sec * 1000000000ULL + values.raw_clock.tv_nsec;
}

struct ibv_dm *try_device_memory(size_t length)
{
	return ibv_alloc_dm(port.context, &(struct ibv_alloc_dm_attr){ .length = length });
}
