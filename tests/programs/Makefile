# SPDX-License-Identifier: GPL-2.0-only
# make O=DIR builds DIR/roce-NAME from each folder NAME, against stock libibverbs.

O ?= build
CFLAGS ?= -O2 -g

NAMES := cases inject sink traffic
SOURCES := $(wildcard */*.c)
PREPROCESS := -std=gnu11 -D_GNU_SOURCE -Icommon
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes -Wstrict-prototypes

objects = $(patsubst %.c,$(O)/%.o,$(wildcard $(1)/*.c common/*.c))

.PHONY: all
all: $(NAMES:%=$(O)/roce-%)

.SECONDEXPANSION:
$(NAMES:%=$(O)/roce-%): $(O)/roce-%: $$(call objects,$$*)
	$(CC) $(LDFLAGS) -pthread -o $@ $^ -libverbs

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(PREPROCESS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(SOURCES:%.c=$(O)/%.d)
