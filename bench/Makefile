# SPDX-License-Identifier: GPL-2.0-only
# The programs of `make bench`.
#
#   make O=DIR timed                   DIR/roce-bench for guests, and the host's floors
#   make O=DIR RDMA_CORE=SRC counted   the model and the provider, driven on the host

O ?= build
CFLAGS ?= -O2 -g

MODEL := ../hw_model
PROVIDER := ../providers/roce_nic
COMMON := ../tests/programs/common

FLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow -Werror -pthread -MMD -MP \
	-I. -I$(MODEL) -I$(COMMON) -I../include -I../include/uapi
# Otherwise the first call of each library function would count the dynamic linker's work.
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,-z,now -o $@

objects = $(patsubst %.c,$(O)/%.o,$(subst ../,borrowed/,$(wildcard $(1))))
NIC := $(call objects,$(patsubst %,$(MODEL)/%/*.c,util wire dcb nic/*))
NICS := $(NIC) $(call objects,model/pair.c $(MODEL)/baremetal/*.c \
	$(patsubst %,$(MODEL)/sim/%.c,fatal host latency memory))
CHECK := $(call objects,$(COMMON)/check.c)

.PHONY: all timed counted provider
.DELETE_ON_ERROR:

all: timed counted
timed: $(O)/roce-bench $(O)/floor-signal $(O)/floor-copy
counted: $(O)/model-packets $(O)/model-memory $(O)/provider-calls

$(O)/roce-bench: $(call objects,guest/*.c $(COMMON)/*.c)
	$(LINK) $^ -libverbs

$(O)/floor-signal: $(call objects,floors/signal.c $(MODEL)/cable/*.c $(MODEL)/wire/marks.c) $(CHECK)
	$(LINK) $^

$(O)/floor-copy: $(O)/floors/copy.o $(CHECK)
	$(LINK) $^ -ldeflate

# As in QEMU. What drives the model stays out of it, so that callgrind can tell the two apart.
$(NIC): FLAGS += -flto

$(O)/model-packets: $(O)/model/packets.o $(NICS)
	$(LINK) -flto=auto $^ -ldeflate

$(O)/model-memory: $(O)/model/memory.o $(NICS)
	$(LINK) -flto=auto -Wl,--wrap=rnic_card_run $^ -ldeflate

# The provider's own Makefile compiles it, so that these are the instructions that a guest runs.
provider:
	$(MAKE) -C $(PROVIDER) O=$(abspath $(O))/library

$(O)/provider/%.o: FLAGS += -I$(PROVIDER) -isystem $(RDMA_CORE)/build/include
$(O)/provider-calls: $(call objects,provider/*.c) $(CHECK) provider
	$(LINK) $(filter %.o,$^) $(O)/library/*.o -libverbs

$(O)/borrowed/%.o: ../%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CFLAGS) -c -o $@ $<

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CFLAGS) -c -o $@ $<

-include $(filter-out $(O)/library/%,$(shell find $(O) -name '*.d' 2>/dev/null))
