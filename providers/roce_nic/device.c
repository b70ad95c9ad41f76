// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Claims the device for libibverbs, and opens contexts on it. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "roce_nic.h"

RNIC_DECLARE_MESSAGE(rnic_context_resp, ib_uverbs_get_context_resp, rnic_uverbs_context_resp);

static int rnic_query_device(struct ibv_context *ibctx,
			     const struct ibv_query_device_ex_input *input,
			     struct ibv_device_attr_ex *attr, size_t attr_size)
{
	return ibv_cmd_query_device_any(ibctx, input, attr, attr_size, NULL, NULL);
}

static int rnic_query_port(struct ibv_context *ibctx, uint8_t port, struct ibv_port_attr *attr)
{
	struct ibv_query_port cmd = {};

	return ibv_cmd_query_port(ibctx, port, attr, &cmd, sizeof(cmd));
}

static void rnic_free_context(struct ibv_context *ibctx)
{
	struct rnic_context *ctx = to_rnic_context(ibctx);

	pthread_mutex_destroy(&ctx->qps_mutex);
	munmap(ctx->doorbells, getpagesize());
	free(ctx->qps);
	verbs_uninit_context(&ctx->vctx);
	free(ctx);
}

static const struct verbs_context_ops rnic_context_ops = {
	.alloc_pd = rnic_alloc_pd,
	.create_ah = rnic_create_ah,
	.create_cq = rnic_create_cq,
	.create_qp = rnic_create_qp,
	.dealloc_pd = rnic_dealloc_pd,
	.dereg_mr = rnic_dereg_mr,
	.destroy_ah = rnic_destroy_ah,
	.destroy_cq = rnic_destroy_cq,
	.destroy_qp = rnic_destroy_qp,
	.free_context = rnic_free_context,
	.modify_qp = rnic_modify_qp,
	.poll_cq = rnic_poll_cq,
	.post_recv = rnic_post_recv,
	.post_send = rnic_post_send,
	.query_device_ex = rnic_query_device,
	.query_port = rnic_query_port,
	.query_qp = rnic_query_qp,
	.reg_mr = rnic_reg_mr,
	.req_notify_cq = rnic_req_notify_cq,
};

static struct verbs_context *rnic_alloc_context(struct ibv_device *ibdev, int cmd_fd,
						void *private_data __attribute__((unused)))
{
	struct rnic_context_resp resp = {};
	struct ibv_get_context cmd = {};
	struct rnic_context *ctx;

	ctx = verbs_init_and_alloc_context(ibdev, cmd_fd, ctx, vctx, RDMA_DRIVER_UNKNOWN);
	if (!ctx)
		return NULL;

	if (ibv_cmd_get_context(&ctx->vctx, &cmd, sizeof(cmd), &resp.core, sizeof(resp)))
		goto err_free_context;
	ctx->limits = resp.drv;

	ctx->qps = calloc(ctx->limits.max_qp, sizeof(struct rnic_qp *));
	if (!ctx->qps)
		goto err_free_context;

	ctx->doorbells = mmap(NULL, getpagesize(), PROT_WRITE, MAP_SHARED, cmd_fd,
			      (off_t)resp.drv.doorbell_offset);
	if (ctx->doorbells == MAP_FAILED)
		goto err_free_qps;

	pthread_mutex_init(&ctx->qps_mutex, NULL);
	verbs_set_ops(&ctx->vctx, &rnic_context_ops);
	return &ctx->vctx;

err_free_qps:
	free(ctx->qps);
err_free_context:
	verbs_uninit_context(&ctx->vctx);
	free(ctx);
	return NULL;
}

static struct verbs_device *rnic_alloc_device(struct verbs_sysfs_dev *sysfs __attribute__((unused)))
{
	return calloc(1, sizeof(struct verbs_device));
}

static void rnic_uninit_device(struct verbs_device *device)
{
	free(device);
}

/* The kernel has no driver id for this device, so its PCI id stands in. */
static const struct verbs_match_ent rnic_match_table[] = {
	VERBS_PCI_MATCH(RNIC_PCI_VENDOR_ID, RNIC_PCI_DEVICE_ID, NULL),
	{},
};

static const struct verbs_device_ops rnic_device_ops = {
	.name = "roce_nic",
	.match_min_abi_version = RNIC_UVERBS_ABI_VERSION,
	.match_max_abi_version = RNIC_UVERBS_ABI_VERSION,
	.match_table = rnic_match_table,
	.alloc_device = rnic_alloc_device,
	.uninit_device = rnic_uninit_device,
	.alloc_context = rnic_alloc_context,
};

PROVIDER_DRIVER(roce_nic, rnic_device_ops)
