# SPDX-License-Identifier: GPL-2.0-only
# make [O=DIR] builds the C examples into DIR.

O ?= build
CFLAGS ?= -O2 -g -Wall -Wextra

$(O)/latency: latency.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< -lrdmacm -libverbs
