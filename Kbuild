# SPDX-License-Identifier: GPL-2.0-only
# The build out of tree. In a Linux tree, drivers/roce_nic/Makefile is all there is.

rnic-compat := drivers/roce_nic/compat

include $(src)/drivers/roce_nic/Makefile
rnic-objects := $(roce_nic-y)

obj-y :=
obj-m := roce_nic.o
roce_nic-y := $(addprefix drivers/roce_nic/, $(rnic-objects))

ccflags-y := -I$(src)/include -I$(src)/include/uapi -I$(src)/drivers/roce_nic
ccflags-y += -I$(obj)/$(rnic-compat) -I$(src)/$(rnic-compat)/include
ccflags-y += -include $(src)/$(rnic-compat)/compat.h

# The suites get a copy of the driver, compiled from the same sources, so that
# roce_nic.ko exports nothing and need not be loaded.
obj-$(ROCE_NIC_KUNIT) += roce_nic_kunit.o
roce_nic_kunit-y := \
	$(addprefix kunit/, fake_device.o fake_verbs.o cmd_test.o dcb_test.o device_test.o \
			    flush_test.o mr_test.o pages_test.o poll_test.o post_test.o \
			    priority_test.o qp_test.o recovery_test.o reset_test.o ring_test.o \
			    rx_test.o sriov_test.o srq_test.o tx_test.o unwind_test.o) \
	$(addprefix kunit/driver/, $(filter-out main.o core/pci.o, $(rnic-objects)))

$(obj)/kunit/driver/%.o: $(src)/drivers/roce_nic/%.c FORCE
	$(call if_changed_rule,cc_o_c)

# The probes say what this kernel has. Its headers can be older than the last
# answers, so the command holds a mark of the kernel, and a new one is a change.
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
