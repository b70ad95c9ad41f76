# SPDX-License-Identifier: GPL-2.0-only

KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: modules clean demo test check soak fuzz coverage lint pin bench sim-bench figures help

modules clean:
	@test -e "$(KDIR)/Makefile" || { \
		echo "no kernel headers in $(KDIR): install them, or give KDIR=FOLDER" >&2; exit 1; }
	@test $(words $(CURDIR)) = 1 || { \
		echo "Kbuild cannot work in a path with a space: move this folder" >&2; exit 1; }
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" $@

# DEMO, TESTS and the like reach roce-dev in the environment, where no shell can alter them.
demo test check soak fuzz coverage lint pin bench sim-bench figures:
	@scripts/roce-dev $@

help:
	@echo 'make [KDIR=FOLDER]      build roce_nic.ko against a kernel, with no lab'
	@echo 'make clean              remove what that built'
	@echo 'make demo [DEMO=...]    boot two guests, with these lab options, and run RDMA tools'
	@echo 'make test [TESTS=...]   run every test, or those that these pytest arguments select'
	@echo 'make check [TESTS=...]  run the tests that need no guest'
	@echo 'make soak [SOAK=...]    run the long tests; SOAK=--help lists its options'
	@echo 'make fuzz [FUZZ=...]    fuzz the model for a given time; FUZZ=--help lists its options'
	@echo 'make coverage           count the lines of the model that its unit tests run'
	@echo 'make lint [CHECKS=...]  run every checker, or those named'
	@echo 'make pin [PIN=...]      record additions to include/; PIN=--changes records changes too'
	@echo 'make bench [BENCH=...]  compare roce_nic with Soft-RoCE; BENCH=--help lists its options'
	@echo 'make sim-bench          measure how the simulator scales'
	@echo 'make figures            draw the plots of the simulator page, and print its figures'
