# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# make O=DIR RDMA_CORE=SRC, where cmake has configured rdma-core in SRC/build.

O ?= build
CFLAGS ?= -O2 -g

ifeq ($(wildcard $(RDMA_CORE)/build/include/config.h),)
$(error set RDMA_CORE to the source of the installed rdma-core, configured by cmake in its build/)
endif

# The interface to providers is private, and changes from one release to another.
RELEASE := $(shell sed -n 's/^set.PACKAGE_VERSION "\([0-9]*\).*/\1/p' $(RDMA_CORE)/CMakeLists.txt)
ifneq ($(RELEASE),56)
$(error the provider is written for rdma-core 56, but RDMA_CORE holds release $(RELEASE))
endif

# libibverbs loads only a provider that is named after its private ABI.
ABI := $(shell awk '$$2 == "IBVERBS_PABI_VERSION" { print $$3 }' $(RDMA_CORE)/build/include/config.h)
LIBRARY := $(O)/libroce_nic-rdmav$(ABI).so
OBJECTS := $(patsubst %.c,$(O)/%.o,$(wildcard *.c))

PREPROCESS := -std=gnu11 -D_GNU_SOURCE -I../../include -I../../include/uapi \
	-isystem $(RDMA_CORE)/build/include
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes -Wstrict-prototypes
# An emulated CPU pays more for vector code and for each indirect jump than they save.
CODE := -fPIC -fvisibility=hidden -fno-plt -fno-tree-vectorize

$(LIBRARY): $(OBJECTS)
	$(CC) $(LDFLAGS) -shared -Wl,--no-undefined -o $@ $^ -libverbs

$(O)/%.o: %.c Makefile | $(O)
	$(CC) $(PREPROCESS) $(CPPFLAGS) $(WARNINGS) $(CODE) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O):
	mkdir -p $@

-include $(OBJECTS:.o=.d)
