// SPDX-License-Identifier: GPL-2.0-only
/* The command line. */
#include <getopt.h>
#include <string.h>

#include "check.h"
#include "traffic.h"

static const char usage[] =
	"usage: roce-traffic [OPTION]... [SERVER]\n"
	"  --ops LIST     of send, send-imm, write, write-imm, read, fence (all)\n"
	"  --sizes LIST   in bytes; each QP sends each size by each operation, every round\n"
	"  --qps N  --sges N  --rounds N  --mtu BYTES  --ack-timeout CODE\n"
	"  --until-signal go on until either side gets SIGUSR1\n"
	"  --ud           datagrams in place of connections\n"
	"  --one-way      only the client makes requests";

static unsigned int parse_operations(char *list)
{
	static const char *const names[OPERATIONS] = {
		[OP_SEND] = "send",	[OP_SEND_IMM] = "send-imm",
		[OP_WRITE] = "write",	[OP_WRITE_IMM] = "write-imm",
		[OP_READ] = "read",	[OP_FENCE] = "fence",
	};
	unsigned int chosen = 0;

	while (list) {
		const char *name = strsep(&list, ",");
		int op = 0;

		while (op < OPERATIONS && strcmp(name, names[op]) != 0)
			op++;
		if (op == OPERATIONS)
			FAIL("unknown operation '%s'", name);
		chosen |= 1U << op;
	}
	return chosen;
}

static void parse_sizes(struct options *options, char *list)
{
	options->size_count = 0;
	while (list) {
		CHECK(options->size_count < MAX_SIZES);
		options->sizes[options->size_count++] = parse_number(strsep(&list, ","));
	}
}

void options_parse(struct options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "ack-timeout", required_argument, NULL, 'a' },
		{ "mtu", required_argument, NULL, 'm' },
		{ "one-way", no_argument, NULL, '1' },
		{ "ops", required_argument, NULL, 'o' },
		{ "qps", required_argument, NULL, 'q' },
		{ "until-signal", no_argument, NULL, 'U' },
		{ "rounds", required_argument, NULL, 'r' },
		{ "sges", required_argument, NULL, 'g' },
		{ "sizes", required_argument, NULL, 's' },
		{ "ud", no_argument, NULL, 'u' },
		{},
	};
	int letter;

	*options = (struct options){
		.operations = (1U << OPERATIONS) - 1,
		.sizes = { 1024 }, .size_count = 1, .qps = 1, .sges = 4, .rounds = 1,
	};
	while ((letter = getopt_long(argc, argv, "", known, NULL)) != -1) {
		switch (letter) {
		case 'a': options->ack_timeout = parse_number(optarg); break;
		case 'm': options->mtu = parse_number(optarg); break;
		case '1': options->one_way = true; break;
		case 'o': options->operations = parse_operations(optarg); break;
		case 'q': options->qps = parse_number(optarg); break;
		case 'U': options->until_signal = true; options->rounds = SIZE_MAX; break;
		case 'r': options->rounds = parse_number(optarg); break;
		case 'g': options->sges = parse_number(optarg); break;
		case 's': parse_sizes(options, optarg); break;
		case 'u': options->datagrams = true; break;
		default: FAIL("%s", usage);
		}
	}
	options->server = argv[optind];
	if (options->datagrams)
		options->operations &= 1U << OP_SEND | 1U << OP_SEND_IMM;

	/* A datagram's receive needs one more SGE, for the header. */
	CHECK(options->sges >= 1 && options->sges + options->datagrams <= MAX_PIECES);
	CHECK(options->operations && options->qps && options->rounds);
}
