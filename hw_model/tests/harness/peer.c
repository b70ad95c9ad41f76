// SPDX-License-Identifier: GPL-2.0-or-later
/* A scripted peer, and assertions on what a NIC sends. */
#include "peer.h"

const uint8_t *peer_data(size_t offset)
{
	static uint8_t data[PEER_DATA_SIZE];
	static bool filled;

	if (!filled)
		seeded_fill(data, sizeof(data), PEER_RKEY);
	filled = true;
	return data + offset;
}

struct drv_qp *peer_qp_in(uint8_t type, uint8_t state)
{
	struct drv_qp *qp = drv_create_qp(near, type);

	near->host.out.filter = link_drop_all;
	drv_aim(qp, far, PEER_QPN);
	qp->remote_addr = PEER_ADDR;
	qp->rkey = PEER_RKEY;
	if (type == RNIC_QP_XRC_INITIATOR)
		qp->remote_srqn = PEER_SRQN;
	if (state == RNIC_QPS_ERR) {
		drv_raise(qp, RNIC_QPS_RTS);
		drv_enter(qp, state);
	} else {
		drv_raise(qp, state);
	}
	return qp;
}

struct drv_qp *peer_qp(void)
{
	return peer_qp_in(RNIC_QP_RC, RNIC_QPS_RTS);
}

static uint32_t psn_after(uint32_t first, int count)
{
	return (first + (uint32_t)count) & RNIC_PSN_MASK;
}

static bool ends_request(uint8_t opcode)
{
	return (opcode >= SEND_LAST && opcode <= SEND_ONLY_IMM) ||
	       (opcode >= WRITE_LAST && opcode <= READ_REQUEST) ||
	       (opcode >= CMP_SWAP && opcode <= ATOMIC_WRITE);
}

static uint8_t service_of(const struct drv_qp *qp)
{
	if (qp->type == RNIC_QP_XRC_INITIATOR || qp->type == RNIC_QP_XRC_TARGET)
		return SERVICE_XRC;
	return qp->type == RNIC_QP_UC ? SERVICE_UC : 0;
}

struct roce peer_packet(const struct drv_qp *qp, uint8_t opcode, int psn, size_t offset, size_t len)
{
	const struct rnic_gid_entry *own = &near->gids[qp->attr.av.sgid_index];
	uint32_t first = frame_is_response(opcode) ? qp->attr.sq_psn : qp->attr.rq_psn;
	struct roce packet = {
		.tagged = own->vlan != RNIC_NO_VLAN,
		.v1 = own->type == RNIC_GID_ROCE_V1,
		.tci = own->vlan,
		.hop_limit = 63,
		.source_port = 0xc123,
		.opcode = service_of(qp) | opcode,
		.ack_request = ends_request(opcode),
		.pkey = 0xffff,
		.dest_qpn = qp->qpn,
		.psn = psn_after(first, psn),
		.qkey = qp->attr.qkey,
		.source_qpn = PEER_QPN,
		.srqn = qp->rq->id,
		.feth = RNIC_FLUSH_GLOBAL,
		.addr = qp->mr->addr + offset,
		.rkey = qp->mr->key,
		.dma_len = len,
		.swap_add = DRV_SWAP_ADD,
		.compare = DRV_COMPARE,
		.original = PEER_ORIGINAL,
		.syndrome = ACK_PLAIN,
		.imm = DRV_IMM,
		.payload = peer_data(offset),
		.len = opcode == READ_REQUEST || opcode == FLUSH ? 0 : len,
	};

	memcpy(packet.dmac, near->mac, sizeof(packet.dmac));
	memcpy(packet.smac, far->mac, sizeof(packet.smac));
	memcpy(packet.dgid, own->gid, sizeof(packet.dgid));
	memcpy(packet.sgid, qp->attr.av.dgid, sizeof(packet.sgid));
	return packet;
}

void peer_deliver(const struct roce *packet)
{
	uint8_t frame[FRAME_ROOM];

	host_receive(&near->host, frame, frame_build(packet, frame));
}

void peer_send_packet(const struct roce *packet)
{
	rig_settle();
	peer_deliver(packet);
	rig_settle();
}

void peer_send(const struct drv_qp *qp, uint8_t opcode, int psn, size_t offset, size_t len)
{
	struct roce packet = peer_packet(qp, opcode, psn, offset, len);

	peer_send_packet(&packet);
}

void peer_write(const struct drv_qp *qp, int psn, uint32_t key, uint64_t addr, size_t len)
{
	struct roce packet = peer_packet(qp, WRITE_ONLY, psn, 0, len);

	packet.rkey = key;
	packet.addr = addr;
	peer_send_packet(&packet);
}

void peer_ack(const struct drv_qp *qp, uint8_t syndrome, int psn)
{
	struct roce packet = peer_packet(qp, ACKNOWLEDGE, psn, 0, 0);

	packet.syndrome = syndrome;
	peer_send_packet(&packet);
}

const struct sent_frame *assert_frame(struct node *node)
{
	const struct sent_frame *frame;

	rig_settle();
	frame = link_read_log(&node->host.out);
	require(frame);
	return frame;
}

void assert_silence(struct node *node)
{
	const struct sent_frame *frame;

	rig_settle();
	frame = link_read_log(&node->host.out);
	if (frame)
		fail_msg("sent %zu bytes: opcode %#x, PSN %#x, syndrome %#x", frame->len,
			 frame->roce.opcode, frame->roce.psn, frame->roce.syndrome);
}

const struct roce *assert_packet(const struct drv_qp *qp, uint8_t opcode, int psn)
{
	uint32_t first = frame_is_response(opcode) ? qp->attr.rq_psn : qp->attr.sq_psn;
	const struct sent_frame *frame = assert_frame(qp->node);
	const struct roce *packet = &frame->roce;

	assert_true(frame->is_roce);
	assert_int_equal(packet->opcode, service_of(qp) | opcode);
	assert_int_equal(packet->psn, psn_after(first, psn));
	assert_int_equal(packet->dest_qpn, qp->attr.dest_qpn);
	if (ends_request(opcode) && opcode != READ_REQUEST)
		assert_int_equal(packet->ack_request, qp->type != RNIC_QP_UC);
	return packet;
}

const struct roce *assert_data(const struct drv_qp *qp, uint8_t opcode, int psn, size_t offset,
			       size_t len)
{
	const struct roce *packet = assert_packet(qp, opcode, psn);

	assert_int_equal(packet->len, len);
	assert_memory_equal(packet->payload, qp->mr->image + offset, len);
	return packet;
}

void assert_read_request(const struct drv_qp *qp, int psn, size_t offset, size_t len)
{
	const struct roce *packet = assert_data(qp, READ_REQUEST, psn, 0, 0);

	assert_int_equal(packet->addr, qp->remote_addr + offset);
	assert_int_equal(packet->rkey, qp->rkey);
	assert_int_equal(packet->dma_len, len);
}

const struct roce *assert_answer(const struct drv_qp *qp, uint8_t syndrome, int psn)
{
	const struct roce *packet = assert_data(qp, ACKNOWLEDGE, psn, 0, 0);

	assert_int_equal(packet->syndrome, syndrome);
	assert_silence(qp->node);
	return packet;
}

void assert_nak_and_event(struct drv_qp *qp, uint8_t syndrome, int psn, uint8_t event)
{
	assert_answer(qp, syndrome, psn);
	assert_event(qp->node->async_eq, event, qp->qpn);
	assert_state(qp, RNIC_QPS_ERR);
}

void assert_access_nak(struct drv_qp *qp, int psn)
{
	assert_nak_and_event(qp, NAK_ACCESS, psn, RNIC_EVENT_QP_ACCESS_ERROR);
}
