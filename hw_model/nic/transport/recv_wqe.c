// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/mem/mr.h"
#include "nic/queue/rq.h"
#include "nic/queue/srq.h"
#include "nic/transport/qp.h"
#include "nic/transport/recv_wqe.h"

enum receive_result rnic_receive_fetch(struct nic_qp *qp, struct nic_srq *srq)
{
	struct nic_queues *queues = qp->transport->queues;
	struct nic_receive *receive = &qp->resp.receive;

	if (!receive->in_use && !(srq ? rnic_srq_fetch(queues, srq, receive) :
					rnic_rq_fetch(queues->bus, &qp->rq, receive)))
		return RECEIVE_NONE;
	return receive->malformed ? RECEIVE_MALFORMED : RECEIVE_READY;
}

enum mr_fault rnic_receive_write(struct nic_qp *qp, uint32_t offset, const uint8_t *buf,
				 uint32_t len, bool ends_message)
{
	const struct nic_receive *receive = &qp->resp.receive;
	struct nic_domain domain = qp->domain;
	struct mr_access access = {
		&domain, receive->sges, receive->num_sge, RNIC_ACCESS_LOCAL_WRITE, MR_USED_PART
	};

	if (receive->srq)
		domain.pd = receive->srq->pd;
	return rnic_mr_write(qp->transport->mem, &access, offset, buf, len, ends_message);
}

enum rnic_cmd_status rnic_receive_destroy_srq(struct nic_transport *transport,
					      struct nic_command *cmd)
{
	struct nic_srq *srq = rnic_table_get(&transport->queues->srqs, cmd->id);

	/* Only XRC targets can be left, which may belong to another process. */
	while (srq && !srq->users && !list_empty(&srq->in_use)) {
		struct nic_qp *qp = container_of(srq->in_use.next, struct nic_qp,
						 resp.receive.node);

		qp_explain(qp, "SRQ %u was destroyed in the middle of a SEND", cmd->id);
		receive_release(&qp->resp.receive);
		rnic_qp_fail(qp);
	}
	return rnic_srq_destroy(transport->queues, cmd);
}
