# SPDX-License-Identifier: GPL-2.0-only
# make O=DIR. Static, since a dynamic link costs an emulated CPU dearly at each roce-barrier.
$(O)/roce-agent: $(wildcard *.[ch]) Makefile
	$(CC) -std=gnu11 -O2 -Wall -Wextra -Werror -pthread -static -s -o $@ $(filter %.c,$^)
