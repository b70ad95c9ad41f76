// SPDX-License-Identifier: GPL-2.0-only
/* What the model takes from the allocator for a QP, with its tables and the allocator's headers. */
#include <endian.h>
#include <malloc.h>

#include "measure.h"
#include "model/pair.h"
#include "sim/fatal.h"

#define CONNECTIONS	10000
#define MESSAGE		64

static struct connection connections[CONNECTIONS];
static const struct connection *connecting;
static double qp_bytes, region_bytes;

static double allocated(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

bool __real_rnic_card_run(struct rnic_card *card, unsigned int budget);

/* Commands run in here, and the driver's own allocations do not. */
bool __wrap_rnic_card_run(struct rnic_card *card, unsigned int budget)
{
	const struct sim_host *host;
	double before;
	bool more;

	if (!connecting)
		return __real_rnic_card_run(card, budget);
	host = sim_qp_host(&connecting->requester);
	if (host->card != card)
		host = sim_qp_host(&connecting->responder);

	before = allocated();
	more = __real_rnic_card_run(card, budget);
	if (le16toh(host->device.commands->opcode) == RNIC_CMD_CREATE_MR)
		region_bytes += allocated() - before;
	else
		qp_bytes += allocated() - before;
	return more;
}

int main(int argc, char **argv)
{
	uint8_t reads = argc == 2 ? strtoul(argv[1], NULL, 0) : 0;
	double before, growth;

	if (!reads)
		fatal("usage: model-memory OUTSTANDING-READS");
	pair_start();
	for (size_t i = 0; i < CONNECTIONS; i++) {
		connecting = &connections[i];
		pair_connect(&connections[i], MESSAGE, reads);
	}
	connecting = NULL;

	before = allocated();
	for (size_t i = 0; i < CONNECTIONS; i++) {
		pair_transfer(&connections[i], RNIC_WQE_WRITE, MESSAGE);
		pair_transfer(&connections[i], RNIC_WQE_SEND, MESSAGE);
		pair_transfer(&connections[i], RNIC_WQE_READ, MESSAGE);
	}
	growth = allocated() - before;

	report("new_qp", qp_bytes / 2 / CONNECTIONS);
	/* One end may have taken all of the growth. */
	report("used_qp", (qp_bytes / 2 + growth) / CONNECTIONS);
	report("region", region_bytes / 2 / CONNECTIONS);
	return 0;
}
