// SPDX-License-Identifier: GPL-2.0-only
/* Commands for objects, which must not reach a device that has forgotten them. */

#include "rdma.h"

/* For an object's restore(). */
int __rnic_object_create(struct rnic_rdma *rdma, struct rnic_object *obj,
			 enum rnic_cmd_opcode opcode, const void *in, size_t in_len)
{
	int err;

	lockdep_assert_held(&rdma->cmd_lock);

	err = rnic_cmd_write(rdma->dev, opcode, in, in_len);
	if (!err)
		WRITE_ONCE(obj->state, RNIC_OBJECT_LIVE);
	return err;
}

int rnic_object_create(struct rnic_rdma *rdma, struct rnic_object *obj,
		       enum rnic_cmd_opcode opcode, const void *in, size_t in_len)
{
	int err;

	guard(mutex)(&rdma->cmd_lock);

	err = rdma->detached ? -EIO : __rnic_object_create(rdma, obj, opcode, in, in_len);
	/* The core holds the CQs and SRQs that it names, so one that the device lacks is lost. */
	return err == -ENOENT ? -EIO : err;
}

/* For a caller that notes the result under the same lock, for the object's restore(). */
int __rnic_object_cmd(struct rnic_rdma *rdma, struct rnic_object *obj, enum rnic_cmd_opcode opcode,
		      const void *in, size_t in_len, void *out, size_t out_len)
{
	lockdep_assert_held(&rdma->cmd_lock);

	if (obj->state != RNIC_OBJECT_LIVE)
		return -EIO;
	return rnic_cmd(rdma->dev, opcode, in, in_len, out, out_len);
}

/* As rnic_cmd(), with -EIO for an object that is lost. */
int rnic_object_cmd(struct rnic_rdma *rdma, struct rnic_object *obj, enum rnic_cmd_opcode opcode,
		    const void *in, size_t in_len, void *out, size_t out_len)
{
	guard(mutex)(&rdma->cmd_lock);

	return __rnic_object_cmd(rdma, obj, opcode, in, in_len, out, out_len);
}

/* As rnic_cmd_destroy_unused(). */
int rnic_object_destroy_unused(struct rnic_rdma *rdma, struct rnic_object *obj,
			       enum rnic_cmd_opcode opcode)
{
	guard(mutex)(&rdma->cmd_lock);

	if (obj->state == RNIC_OBJECT_LIVE && rnic_cmd_destroy_unused(rdma->dev, opcode, obj->id))
		return -EBUSY;

	WRITE_ONCE(obj->state, RNIC_OBJECT_ABSENT);
	return 0;
}

/* As rnic_cmd_destroy(). */
void rnic_object_destroy(struct rnic_rdma *rdma, struct rnic_object *obj,
			 enum rnic_cmd_opcode opcode)
{
	guard(mutex)(&rdma->cmd_lock);

	if (obj->state == RNIC_OBJECT_LIVE)
		rnic_cmd_destroy(rdma->dev, opcode, obj->id);
	WRITE_ONCE(obj->state, RNIC_OBJECT_ABSENT);
}
