// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The workload in random weather. A seed decides everything: the QPs, the
 * requests, the NICs' settings and each frame's fate. ROCE_SEEDS=FIRST-LAST runs
 * those seeds in place of the quick set.
 */
#include <stdio.h>

#include "harness/dcb.h"
#include "harness/workload.h"

#define QUICK_SEEDS	48
#define MAX_SEEDS	1000000
#define MAX_DELAYED	16
#define ECN_CAPABLE	0x02
#define ECN_MARKED	0x03

enum hazard { LOSS, BURST, CORRUPTION, SWAP, REPEAT, DELAY, ECHO, MARK, PAUSE, SLOWNESS, HAZARDS };

struct delayed {
	unsigned int ticks;		/* until it arrives; 0 in a free slot */
	size_t len;
	uint8_t bytes[NIC_MAX_FRAME];
};

/* What happens to the frames that one node sends. */
struct weather {
	struct node *from, *to;
	uint64_t seed;
	unsigned int per_mille[HAZARDS];
	bool calm;
	unsigned int burst_left;
	struct delayed delayed[MAX_DELAYED];
};

static struct weather weathers[2];
static struct workload_extras extras;
/* Over all seeds, to show that the weather and the workload did reach the NICs. */
static uint64_t totals[RNIC_COUNTERS];

static bool strikes(struct weather *weather, enum hazard hazard)
{
	return weather->per_mille[hazard] > seeded_below(&weather->seed, 1000);
}

static bool delay(struct weather *weather, const struct sent_frame *frame)
{
	struct delayed *slot = &weather->delayed[seeded_below(&weather->seed, MAX_DELAYED)];

	if (slot->ticks)
		return false;
	slot->ticks = 1 + seeded_below(&weather->seed, 1U << seeded_below(&weather->seed, 9));
	slot->len = frame->len;
	memcpy(slot->bytes, frame->bytes, frame->len);
	return true;
}

/* The link takes its copy from the host's buffer, so these two change the frame there. */
static void mark(struct weather *weather, const struct sent_frame *frame)
{
	struct roce packet = frame->roce;

	if (packet.v1 || !(packet.traffic_class & ECN_CAPABLE))
		return;
	packet.traffic_class |= ECN_MARKED;
	frame_build(&packet, weather->from->host.frame);
}

static void flip_bit(struct weather *weather, const struct sent_frame *frame)
{
	size_t span = seeded_below(&weather->seed, 2) || frame->len < 100 ? frame->len : 100;
	size_t bit = seeded_below(&weather->seed, 8 * span);

	weather->from->host.frame[bit / 8] ^= 1 << bit % 8;
}

static enum link_fate choose_fate(const struct sent_frame *frame, void *context)
{
	struct weather *weather = context;

	if (weather->calm)
		return FATE_PASS;
	if (!weather->burst_left && strikes(weather, BURST))
		weather->burst_left = 1 + seeded_below(&weather->seed, 20);
	if (weather->burst_left) {
		weather->burst_left--;
		return FATE_DROP;
	}
	if (strikes(weather, LOSS) || (strikes(weather, DELAY) && delay(weather, frame)))
		return FATE_DROP;
	if (strikes(weather, ECHO))
		delay(weather, frame);
	if (frame->is_roce && strikes(weather, MARK))
		mark(weather, frame);
	if (frame->is_roce && strikes(weather, CORRUPTION))
		flip_bit(weather, frame);
	if (strikes(weather, SWAP))
		return FATE_HOLD;
	return strikes(weather, REPEAT) ? FATE_DUPLICATE : FATE_PASS;
}

static void hold_up(struct weather *weather)
{
	static const uint32_t rates[] = { 0, 1000, 10000, NIC_UNLIMITED, NIC_UNLIMITED };

	if (strikes(weather, SLOWNESS))
		dcb_set_receive_rate(weather->to,
				     rates[seeded_below(&weather->seed, COUNT_OF(rates))]);
	if (strikes(weather, PAUSE)) {
		unsigned int named = 1 + seeded_below(&weather->seed, WHOLE_LINK);
		unsigned int stopped = seeded_below(&weather->seed, WHOLE_LINK);
		uint8_t frame[PAUSE_FRAME_SIZE];

		pause_frame_fill(frame, weather->to, named, stopped,
				 seeded_below(&weather->seed, LONGEST_PAUSE + 1));
		host_receive(&weather->from->host, frame, sizeof(frame));
	}
}

static void tick(bool calm)
{
	for (struct weather *weather = weathers; weather < weathers + 2; weather++) {
		weather->calm = calm;
		if (calm)
			dcb_set_receive_rate(weather->to, NIC_UNLIMITED);
		else
			hold_up(weather);
		for (struct delayed *slot = weather->delayed; slot < weather->delayed + MAX_DELAYED;
		     slot++) {
			if (slot->ticks == 1)
				host_receive(&weather->to->host, slot->bytes, slot->len);
			slot->ticks -= slot->ticks > 0;
		}
	}
}

static void set_up_node(struct node *node, uint64_t *seed, uint32_t pause)
{
	bool paced = !seeded_below(seed, 3);

	node->host.budget = 1U << seeded_below(seed, 7);
	node->host.out.capacity = 1U << seeded_below(seed, 7);
	dcb_set_line(node, 25000 << seeded_below(seed, 3), 1, paced);
	assert_event(node->async_eq, RNIC_EVENT_PORT_CHANGE, 0);
	for (unsigned int buffer = 0; buffer < RNIC_BUFFERS; buffer++) {
		uint32_t xoff = 5000 + seeded_below(seed, 30000);
		uint32_t headroom = seeded_below(seed, 100000);

		host_write(&node->host, RNIC_REG_BUFFER_XON(buffer), xoff / 2);
		host_write(&node->host, RNIC_REG_BUFFER_XOFF(buffer), xoff);
		host_write(&node->host, RNIC_REG_BUFFER_SIZE(buffer), xoff + headroom);
	}
	host_write(&node->host, RNIC_REG_STORM_TIMEOUT, seeded_below(seed, 3));
	host_write(&node->host, RNIC_REG_CC(RNIC_CC_MIN_RATE), 1000);
	dcb_set(node, RNIC_REG_PAUSE, pause);
}

/* Each hazard is absent for some seeds, since one can hide what another does. */
static void set_up_weather(struct weather *weather, struct node *from, struct node *to,
			   uint64_t *seed)
{
	static const unsigned int most[HAZARDS] = {
		[LOSS] = 60, [BURST] = 4, [CORRUPTION] = 30, [SWAP] = 60, [REPEAT] = 60,
		[DELAY] = 30, [ECHO] = 60, [MARK] = 200, [PAUSE] = 60, [SLOWNESS] = 100,
	};

	memset(weather, 0, sizeof(*weather));
	weather->from = from;
	weather->to = to;
	weather->seed = seeded_below(seed, UINT32_MAX);
	for (enum hazard hazard = LOSS; hazard < HAZARDS; hazard++) {
		bool disorders = hazard >= SWAP && hazard <= ECHO;

		if (seeded_below(seed, 3) && !(disorders && extras.wire_keeps_order))
			weather->per_mille[hazard] = 1 + seeded_below(seed, most[hazard]);
	}
	from->host.out.fate = choose_fate;
	from->host.out.context = weather;
}

struct seed_row {
	const char *name;
	char text[12];
	unsigned int seed;
};

TEST(keeps_every_promise_with_seed)
{
	static const uint32_t pauses[] = {
		0, 0x05, RNIC_PAUSE_PFC_MASK, RNIC_PAUSE_LINK_OBEY | RNIC_PAUSE_LINK_SEND,
	};
	uint64_t seed = ((const struct seed_row *)*state)->seed;
	uint32_t pause = pauses[seeded_below(&seed, COUNT_OF(pauses))];
	struct workload workload = { .loopback = !seeded_below(&seed, 3) };

	/* Few QPs with long messages, or many with short ones. */
	workload.max_len = 300 << seeded_below(&seed, 9);
	workload.pairs = 1 + seeded_below(&seed, workload.max_len > 10000 ? 3 : 24);
	workload.requests = 20 + (workload.max_len > 10000 ? 30 : 500) / workload.pairs;
	extras.all_services = true;
	extras.wire_keeps_order = !seeded_below(&seed, 4);
	extras.tick = tick;
	set_up_node(near, &seed, pause);
	set_up_node(far, &seed, pause);
	set_up_weather(&weathers[0], near, far, &seed);
	set_up_weather(&weathers[1], far, near, &seed);
	workload.seed = seed;
	workload_run_with(&workload, &extras);

	for (enum rnic_counter counter = 0; counter < RNIC_COUNTERS; counter++)
		totals[counter] += drv_counter(near, counter) + drv_counter(far, counter);
}

TEST(those_seeds_met_every_hazard_and_used_every_opcode)
{
	static const unsigned int counters[] = {
		RNIC_CNT_RX_BAD_ICRC, RNIC_CNT_OUT_OF_SEQUENCE, RNIC_CNT_DUPLICATE_REQUEST,
		RNIC_CNT_PACKET_SEQ_ERR, RNIC_CNT_IMPLIED_NAK, RNIC_CNT_ACK_TIMEOUT,
		RNIC_CNT_RNR_NAK, RNIC_CNT_CNP_HANDLED, RNIC_CNT_RX_LINK_PAUSE,
		RNIC_CNT_TX_LINK_PAUSE, RNIC_CNT_PAUSE_STORMS,
		RNIC_CNT_PRIORITY(0, RNIC_PRIO_RX_PAUSE_TRANSITIONS),
		RNIC_CNT_PRIORITY(0, RNIC_PRIO_TX_PAUSE),
		RNIC_CNT_PRIORITY(0, RNIC_PRIO_RX_BUFFER_FULL),
	};

	for (size_t i = 0; i < COUNT_OF(counters); i++)
		if (!totals[counters[i]])
			fail_msg("counter %u stayed at 0", counters[i]);
	for (unsigned int opcode = RNIC_WQE_SEND; opcode <= RNIC_WQE_BIND_MW; opcode++) {
		assert_true(extras.arrived[RNIC_QP_RC][opcode]);
		/* An XRC target binds no window for its peer to invalidate. */
		assert_true(extras.arrived[RNIC_QP_XRC_INITIATOR][opcode] ||
			    opcode == RNIC_WQE_SEND_INV);
	}
	assert_true(extras.arrived[RNIC_QP_UC][RNIC_WQE_SEND_IMM]);
	assert_true(extras.arrived[RNIC_QP_UC][RNIC_WQE_WRITE_IMM]);
	assert_true(extras.arrived[RNIC_QP_UD][RNIC_WQE_SEND_IMM]);
}

static bool read_range(const char *text, unsigned long *first, unsigned long *last)
{
	char *end;

	*first = strtoul(text, &end, 10);
	*last = *end == '-' ? strtoul(end + 1, &end, 10) : *first;
	return *text && !*end && *first <= *last && *last <= UINT32_MAX &&
	       *last - *first < MAX_SEEDS;
}

int main(void)
{
	struct test_case cases[] = {
		CASE(keeps_every_promise_with_seed),
		CASE(those_seeds_met_every_hazard_and_used_every_opcode),
	};
	const char *range = getenv("ROCE_SEEDS");
	unsigned long first = 0, last = QUICK_SEEDS - 1;
	struct seed_row *rows;
	int status;

	if (range && !read_range(range, &first, &last)) {
		(void)fprintf(stderr, "ROCE_SEEDS is FIRST[-LAST], for at most %d seeds\n",
			      MAX_SEEDS);
		return EXIT_FAILURE;
	}
	rows = calloc(last - first + 1, sizeof(*rows));
	require(rows);
	for (struct seed_row *row = rows; row <= rows + (last - first); row++) {
		row->seed = first + (row - rows);
		row->name = row->text;
		(void)snprintf(row->text, sizeof(row->text), "%u", row->seed);
	}
	cases[0].rows = rows;
	cases[0].row_size = sizeof(*rows);
	cases[0].row_count = last - first + 1;
	status = cases_run("property", cases, range ? 1 : COUNT_OF(cases));
	free(rows);
	return status;
}
