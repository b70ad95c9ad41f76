// SPDX-License-Identifier: GPL-2.0-only
/* The multicast groups of UD QPs. */

#include "qp.h"

/* The core detaches as often as it attached, but the device does not count. */
struct rnic_membership {
	struct list_head node;
	union ib_gid gid;
	u32 attached;
};

static struct rnic_membership *rnic_membership_find(struct rnic_qp *qp, const union ib_gid *gid)
{
	struct rnic_membership *member;

	lockdep_assert_held(&qp->modify_lock);

	list_for_each_entry(member, &qp->groups, node) {
		if (!memcmp(&member->gid, gid, sizeof(*gid)))
			return member;
	}
	return NULL;
}

static int rnic_group_cmd(struct rnic_qp *qp, enum rnic_cmd_opcode opcode, const union ib_gid *gid)
{
	struct rnic_cmd_group cmd = { .qpn = cpu_to_le32(qp->obj.id) };

	memcpy(cmd.gid, gid->raw, sizeof(cmd.gid));
	return rnic_qp_cmd(qp, opcode, &cmd, sizeof(cmd), NULL, 0);
}

int rnic_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct rnic_qp *qp = to_rnic_qp(ibqp);
	struct rnic_membership *member;
	int err;

	guard(mutex)(&qp->modify_lock);

	member = rnic_membership_find(qp, gid);
	if (member) {
		member->attached++;
		return 0;
	}

	member = kmalloc(sizeof(*member), GFP_KERNEL);
	if (!member)
		return -ENOMEM;

	err = rnic_group_cmd(qp, RNIC_CMD_ATTACH_GROUP, gid);
	if (err) {
		kfree(member);
		return err;
	}

	member->gid = *gid;
	member->attached = 1;
	list_add(&member->node, &qp->groups);
	return 0;
}

int rnic_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct rnic_qp *qp = to_rnic_qp(ibqp);
	struct rnic_membership *member;
	int err;

	guard(mutex)(&qp->modify_lock);

	member = rnic_membership_find(qp, gid);
	if (!member)
		return -EINVAL;
	if (--member->attached)
		return 0;

	/* This must not fail, as the core does not destroy a QP that is attached. */
	err = rnic_group_cmd(qp, RNIC_CMD_DETACH_GROUP, gid);
	if (err && !rnic_qp_lost(qp))
		rnic_fail_sync(to_rnic_dev(ibqp->device), "QP %u did not leave its group: %d",
			       qp->obj.id, err);

	list_del(&member->node);
	kfree(member);
	return 0;
}
