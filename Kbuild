# SPDX-License-Identifier: GPL-2.0-only

ccflags-y := -I$(src)/include -I$(src)/include/uapi
# For trace/define_trace.h, to find core/trace.h.
ccflags-y += -I$(src)/drivers/roce_nic
ccflags-y += -I$(obj)/drivers/roce_nic/compat

# All of the driver but core/pci.o, which makes it a module and binds it.
rnic-parts := \
	$(addprefix core/, cmd.o counters.o dcb.o dcqcn.o device.o devlink.o eq.o health.o \
			   limits.o pages.o recovery.o reporter.o trace.o) \
	$(addprefix eth/, channel.o ethtool.o filter.o link.o link_settings.o module.o \
			  netdev.o priority.o rss.o rx.o selftest.o stats.o tx.o) \
	$(if $(CONFIG_HWMON), eth/hwmon.o) \
	$(if $(CONFIG_DCB), eth/dcbnl.o) \
	$(addprefix rdma/, ah.o comp_eq.o context.o counters.o cq.o device.o dm.o domain.o \
			   event.o gid.o gsi.o mcast.o mmap.o mr.o mr_fast.o mw.o object.o \
			   pma.o poll.o port.o post.o qp.o qp_attr.o queue.o register.o \
			   reset.o restrack.o srq.o table.o udata.o user_buf.o)

obj-m += roce_nic.o
roce_nic-y := $(addprefix drivers/roce_nic/, core/pci.o $(rnic-parts))

# The suites get a copy of the driver, compiled from the same sources, so that
# roce_nic.ko exports nothing and need not be loaded.
obj-$(ROCE_NIC_KUNIT) += roce_nic_kunit.o
roce_nic_kunit-y := \
	$(addprefix kunit/, fake_device.o fake_verbs.o cmd_test.o dcb_test.o device_test.o \
			    flush_test.o mr_test.o pages_test.o poll_test.o post_test.o \
			    priority_test.o qp_test.o recovery_test.o reset_test.o ring_test.o \
			    srq_test.o tx_test.o unwind_test.o) \
	$(addprefix kunit/driver/, $(rnic-parts))

$(obj)/kunit/driver/%.o: $(src)/drivers/roce_nic/%.c FORCE
	$(call if_changed_rule,cc_o_c)

# The probes say what this kernel has. Its headers can be older than the last
# answers, so the command holds a mark of the kernel, and a new one is a change.
rnic-compat := drivers/roce_nic/compat
rnic-kernel = $(shell cat $(addprefix $(objtree)/, include/config/auto.conf Module.symvers \
			    include/config/kernel.release) 2>/dev/null | cksum)

quiet_cmd_rnic_probe = PROBE   $@
      cmd_rnic_probe = : $(realpath $(objtree)) $(rnic-kernel); \
	$(CONFIG_SHELL) $(src)/$(rnic-compat)/probe.sh $< $@ $(CC) $(c_flags) \
	$(if $(CONFIG_CC_IS_CLANG), -ferror-limit=0, -ftrack-macro-expansion=0)

targets += $(rnic-compat)/probed.h
$(obj)/$(rnic-compat)/probed.h: $(addprefix $(src)/$(rnic-compat)/, probes.in probe.sh) FORCE
	$(call if_changed_dep,rnic_probe)

$(addprefix $(obj)/, $(roce_nic-y) $(roce_nic_kunit-y)): $(obj)/$(rnic-compat)/probed.h
