// SPDX-License-Identifier: GPL-2.0-only
/* Sends messages through the model, one at a time, for callgrind to count. */
#include "measure.h"
#include "model/pair.h"
#include "sim/fatal.h"

#define MESSAGES	1000
#define READS		16

static uint8_t opcode_of(const char *verb)
{
	if (!strcmp(verb, "write"))
		return RNIC_WQE_WRITE;
	if (!strcmp(verb, "send"))
		return RNIC_WQE_SEND;
	if (!strcmp(verb, "read"))
		return RNIC_WQE_READ;
	fatal("'%s' is not write, send or read", verb);
}

int main(int argc, char **argv)
{
	static struct connection connection;
	uint32_t length = argc == 3 ? strtoul(argv[2], NULL, 0) : 0;

	if (!length)
		fatal("usage: model-packets write|send|read BYTES");
	pair_start();
	pair_connect(&connection, length, READS);
	for (int i = 0; i < MESSAGES; i++)
		pair_transfer(&connection, opcode_of(argv[1]), length);
	report("repeats", MESSAGES);
	return 0;
}
