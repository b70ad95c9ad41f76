# SPDX-License-Identifier: GPL-2.0-only

ccflags-y := -I$(src)/include -I$(src)/include/uapi
# For trace/define_trace.h, to find core/trace.h.
ccflags-y += -I$(src)/drivers/roce_nic

# All of the driver but core/pci.o, which makes it a module and binds it.
rnic-parts := \
	$(addprefix core/, cmd.o dcb.o device.o devlink.o eq.o health.o limits.o pages.o \
			   recovery.o reporter.o trace.o) \
	$(addprefix eth/, channel.o ethtool.o filter.o link.o module.o netdev.o priority.o \
			  rss.o rx.o selftest.o stats.o tx.o) \
	$(if $(CONFIG_HWMON), eth/hwmon.o) \
	$(if $(CONFIG_DCB), eth/dcbnl.o) \
	$(addprefix rdma/, ah.o context.o counters.o cq.o device.o dm.o event.o mcast.o \
			   mmap.o mr.o mr_fast.o mw.o pd.o poll.o port.o post.o qp.o qp_attr.o \
			   queue.o restrack.o srq.o table.o user.o xrcd.o)

obj-m += roce_nic.o
roce_nic-y := $(addprefix drivers/roce_nic/, core/pci.o $(rnic-parts))

# The suites get a copy of the driver, compiled from the same sources, so that
# roce_nic.ko exports nothing and need not be loaded.
obj-$(ROCE_NIC_KUNIT) += roce_nic_kunit.o
roce_nic_kunit-y := \
	$(addprefix kunit/, fake_device.o fake_verbs.o cmd_test.o dcb_test.o device_test.o \
			    flush_test.o mr_test.o pages_test.o poll_test.o post_test.o \
			    priority_test.o qp_test.o ring_test.o srq_test.o) \
	$(addprefix kunit/driver/, $(rnic-parts))

$(obj)/kunit/driver/%.o: $(src)/drivers/roce_nic/%.c FORCE
	$(call if_changed_rule,cc_o_c)
