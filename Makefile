# SPDX-License-Identifier: GPL-2.0-only

KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
SYSCONFDIR ?= /etc

LAB_TARGETS := demo test check soak fuzz coverage lint pin bench sim-bench figures deb

.PHONY: modules modules_install clean install uninstall $(LAB_TARGETS) help

# Variables reach the scripts in the environment, where no shell can alter them.
export KDIR DESTDIR PREFIX LIBDIR SYSCONFDIR RDMA_CORE MAKE

# Kbuild shares the jobs of -j, but -n must run nothing.
SHARE_JOBS := $(if $(findstring n,$(firstword -$(MAKEFLAGS))),,+)

modules modules_install:
	$(SHARE_JOBS)@scripts/kbuild $@

clean:
	@rm -rf build
	$(SHARE_JOBS)@scripts/kbuild $@

install uninstall:
	@scripts/install $@

$(LAB_TARGETS):
	@scripts/roce-dev $@

help:
	@echo 'make [KDIR=FOLDER]      build roce_nic.ko against a kernel, with no lab'
	@echo 'make modules_install    build and install it, for the same KDIR'
	@echo 'make install            install roce-lab, and with RDMA_CORE=FOLDER the provider'
	@echo 'make uninstall          remove them; both take PREFIX and DESTDIR'
	@echo 'make deb                build the Debian packages, in build/'
	@echo 'make clean              remove the built module and packages'
	@echo 'make demo [DEMO=...]    boot two guests, with these lab options, and run RDMA tools'
	@echo 'make test [TESTS=...]   run all but the long tests, or the parts named'
	@echo 'make check [TESTS=...]  run the tests that need no guest'
	@echo 'make soak [SOAK=...]    run the long tests; SOAK=--help lists its options'
	@echo 'make fuzz [FUZZ=...]    fuzz the model for a given time; FUZZ=--help lists its options'
	@echo 'make coverage           count the lines of the model that its unit tests run'
	@echo 'make lint [CHECKS=...]  run every checker, or those named'
	@echo 'make pin [PIN=...]      record additions to include/; PIN=--changes records changes too'
	@echo 'make bench [BENCH=...]  compare roce_nic with Soft-RoCE; BENCH=--help lists its options'
	@echo 'make sim-bench          measure how the simulator scales'
	@echo 'make figures            draw the plots of the simulator page, and print its figures'
