// SPDX-License-Identifier: GPL-2.0-or-later
#include "dcb.h"

/* No queue of the default shape runs dry in this time, at 100 Gb/s. */
#define REFILL_NS	(50 * US)

uint32_t dcb_commit(struct node *node)
{
	return bm_dcb_commit(&node->device);
}

void dcb_set(struct node *node, uint32_t reg, uint32_t value)
{
	host_write(&node->host, reg, value);
	assert_int_equal(dcb_commit(node), RNIC_DCB_OK);
}

void dcb_set_line(struct node *node, uint32_t mbps, uint32_t time_scale, bool paced)
{
	struct line line = { .speed_mbps = mbps, .time_scale = time_scale, .paced = paced };

	rnic_port_set_line(node->host.port, &line);
}

void dcb_set_receive_rate(struct node *node, uint32_t mbps)
{
	rnic_port_set_receive_rate(node->host.port, mbps);
	node->host.run_owed = true;
}

void pause_frame_fill(uint8_t *frame, const struct node *from, unsigned int named,
		      unsigned int stopped, uint16_t quanta)
{
	memset(frame, 0, PAUSE_FRAME_SIZE);
	frame_put(frame, 6, 0x0180c2000001);
	memcpy(frame + 6, from->mac, 6);
	frame_put(frame + 12, 2, 0x8808);
	if (named == WHOLE_LINK) {
		frame_put(frame + 14, 4, 0x00010000 | (stopped ? quanta : 0));
		return;
	}
	frame_put(frame + 14, 4, 0x01010000 | named);
	for (size_t priority = 0; priority < 8; priority++)
		frame_put(frame + 18 + 2 * priority, 2, stopped >> priority & 1 ? quanta : 0);
}

void peer_pause(unsigned int priorities, uint16_t quanta)
{
	uint8_t frame[PAUSE_FRAME_SIZE];

	pause_frame_fill(frame, far, priorities, priorities, quanta);
	host_receive(&near->host, frame, sizeof(frame));
	rig_settle();
}

struct drv_qp *flood_qp(uint8_t sl, uint8_t log_mtu)
{
	near->attr.av.sl = sl;
	near->attr.log_mtu = log_mtu;
	return peer_qp_in(RNIC_QP_UC, RNIC_QPS_RTS);
}

static void refill(struct drv_qp *qp)
{
	struct rnic_cqe cqe;

	while (bm_poll(qp->send_cq, &cqe))
		assert_int_equal(cqe.status, RNIC_WC_SUCCESS);
	while (qp->sq->producer - qp->send_cq->consumer < qp->sq->entries)
		drv_post(qp, RNIC_WQE_WRITE, 0, qp->mr->len);
}

void flood_for(struct drv_qp *const *qps, size_t count, uint64_t ns)
{
	for (uint64_t end = rig_now() + ns; rig_now() < end;) {
		link_clear_log(&near->host.out);
		for (size_t i = 0; i < count; i++)
			refill(qps[i]);
		rig_wait(end - rig_now() < REFILL_NS ? end - rig_now() : REFILL_NS);
	}
}

uint64_t wire_bits(unsigned int priority)
{
	uint64_t frames = drv_counter(near, RNIC_CNT_PRIORITY(priority, RNIC_PRIO_TX_FRAMES));

	return 8 * (drv_counter(near, RNIC_CNT_PRIORITY(priority, RNIC_PRIO_TX_BYTES)) +
		    WIRE_OVERHEAD * frames);
}
