// SPDX-License-Identifier: GPL-2.0-or-later
/* The words in which a host asks for a fault. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "nic/device.h"

#define MAX_TEXT		200
#define MAX_WORDS		8
#define DEFAULT_DIM_DBM		(-11)

/* The words that follow a fault's name, which may be changed in place. */
struct request {
	struct nic *nic;
	unsigned int variant;
	char **words;
	size_t count;
	char *answer;
};

PRINTF(2) static bool refuse(const struct request *request, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	(void)vsnprintf(request->answer, NIC_ANSWER_SIZE, format, args);
	va_end(args);
	return false;
}

static bool read_number(const struct request *request, const char *what, const char *word,
			int64_t min, int64_t max, int64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoll(word, &end, strncmp(word, "0x", 2) ? 10 : 16);
	if (errno || end == word || *end || *value < min || *value > max)
		return refuse(request, "%s is a whole number from %" PRId64 " to %" PRId64
			      ", not '%s'", what, min, max, word);
	return true;
}

static bool cut_link(const struct request *request)
{
	request->nic->phy.cut = request->variant;
	return true;
}

static bool move_module(const struct request *request)
{
	module_insert(&request->nic->phy.module);
	request->nic->phy.module.present = request->variant;
	return true;
}

static bool module_is_in(const struct request *request)
{
	return request->nic->phy.module.present || refuse(request, "the module is out");
}

static bool dim_lane(const struct request *request)
{
	int64_t lane = 1, dbm = DEFAULT_DIM_DBM;

	if (!module_is_in(request) ||
	    (request->count > 0 &&
	     !read_number(request, "LANE", request->words[0], 1, MODULE_LANES, &lane)) ||
	    (request->count > 1 && !read_number(request, "DBM", request->words[1], -40, 0, &dbm)))
		return false;
	request->nic->phy.module.rx_dbm[lane - 1] = (int8_t)dbm;
	return true;
}

static bool set_temperature(const struct request *request)
{
	int64_t celsius;

	if (!module_is_in(request) ||
	    !read_number(request, "CELSIUS", request->words[0], -40, 125, &celsius))
		return false;
	request->nic->phy.module.celsius = (int16_t)celsius;
	return true;
}

static bool set_receiver(const struct request *request)
{
	int64_t mbps = request->variant;

	if (request->count &&
	    !read_number(request, "MBPS", request->words[0], 1, NIC_MAX_SPEED_MBPS, &mbps))
		return false;
	nic_set_receive_rate(request->nic, mbps);
	return true;
}

static bool hang_commands(const struct request *request)
{
	request->nic->ailments.commands_hang = true;
	return true;
}

static bool fail_device(const struct request *request)
{
	nic_fail(request->nic, RNIC_FATAL_INTERNAL, "a fault was injected");
	return true;
}

static bool read_ones(const struct request *request)
{
	nic_fail(request->nic, RNIC_FATAL_INTERNAL, "the device no longer answers");
	request->nic->ailments.reads_ones = true;
	return true;
}

static bool make_garbage(const struct request *request)
{
	request->nic->ailments.garbage |= request->variant;
	return true;
}

static bool begins_with_words(const char *name, const char *words)
{
	size_t len = strlen(words);

	return !strncmp(name, words, len) && (!name[len] || name[len] == '-');
}

/* Not "atomic", for one, which would miss the requests that are named otherwise. */
static bool names_an_operation(const char *word)
{
	static const char *const operations[] = {
		"send", "write", "read-request", "read-response", "ack", "atomic-ack",
		"compare-swap", "fetch-add", "atomic-write", "flush", "cnp",
	};

	for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
		if (begins_with_words(word, operations[i]))
			return true;
	return false;
}

/* A name stands for each opcode that begins with it. */
static bool read_opcodes(const struct request *request, const char *word, bool *opcodes)
{
	bool named = names_an_operation(word), known = false;
	int64_t number = -1;

	if (word[0] >= '0' && word[0] <= '9' &&
	    !read_number(request, "opcode", word, 0, UINT8_MAX, &number))
		return false;
	for (int64_t opcode = 0; opcode <= UINT8_MAX; opcode++) {
		struct wire_text name = rnic_opcode_text(opcode);

		opcodes[opcode] = opcode == number || (named && begins_with_words(name.s, word));
		known |= opcodes[opcode];
	}
	return known ||
	       refuse(request,
		      "opcode is a number, or one of send, write, read-request, read-response, ack, atomic-ack, compare-swap, fetch-add, atomic-write, flush and cnp, which may go on with -first, -middle, -last or -only; not '%s'",
		      word);
}

static bool read_countdown(const struct request *request, const char *key, const char *word,
			   struct countdown *countdown)
{
	int64_t number;

	if (!read_number(request, key, word, 1, UINT32_MAX, &number))
		return false;
	if (!strcmp(key, "nth"))
		countdown->spared = number - 1;
	else
		countdown->left = number;
	return true;
}

static bool read_match(const struct request *request, const char *key, const char *word,
		       struct packet_fault *fault)
{
	int64_t qpn;

	if (!strcmp(key, "opcode"))
		return read_opcodes(request, word, fault->opcodes);
	if (!strcmp(key, "qp")) {
		if (!read_number(request, key, word, 1, RNIC_QPN_MASK, &qpn))
			return false;
		fault->qpn = qpn;
	} else if (strcmp(key, "direction") != 0) {
		return refuse(request, "'%s' is none of nth, count, opcode, qp and direction", key);
	} else if (!strcmp(word, "tx") || !strcmp(word, "rx")) {
		fault->directions = word[0] == 't' ? PACKET_SENT : PACKET_RECEIVED;
	} else {
		return refuse(request, "direction is tx or rx, not '%s'", word);
	}
	return true;
}

/* Without a @fault, only the countdown's keys are known. */
static bool read_settings(const struct request *request, struct countdown *countdown,
			  struct packet_fault *fault)
{
	*countdown = (struct countdown){ .left = 1 };
	for (size_t i = 0; i < request->count; i++) {
		char *word = request->words[i], *key = strsep(&word, "=");
		bool counts = !strcmp(key, "nth") || !strcmp(key, "count");

		if (!word)
			return refuse(request, "'%s' is not of the form KEY=VALUE", key);
		if (!counts && !fault)
			return refuse(request, "'%s' is neither nth nor count", key);
		if (!(counts ? read_countdown(request, key, word, countdown) :
			       read_match(request, key, word, fault)))
			return false;
	}
	return true;
}

static bool refuse_commands(const struct request *request)
{
	struct countdown countdown;

	if (!read_settings(request, &countdown, NULL))
		return false;
	request->nic->faults.refusals = countdown;
	return true;
}

static bool add_packet_fault(const struct request *request)
{
	struct nic_faults *faults = &request->nic->faults;
	struct packet_fault fault = {
		.fate = request->variant,
		.directions = PACKET_SENT | PACKET_RECEIVED,
		.qpn = FAULT_ANY_QP,
	};

	memset(fault.opcodes, true, sizeof(fault.opcodes));
	if (!read_settings(request, &fault.countdown, &fault))
		return false;
	if (faults->packet_count == MAX_PACKET_FAULTS)
		return refuse(request, "%d packet faults are waiting already, which is the limit",
			      MAX_PACKET_FAULTS);
	faults->packets[faults->packet_count++] = fault;
	return true;
}

static bool clear(const struct request *request)
{
	struct nic *nic = request->nic;

	nic->faults = (struct nic_faults){};
	nic->ailments = (struct nic_ailments){};
	nic->phy.cut = false;
	module_insert(&nic->phy.module);
	nic_set_receive_rate(nic, NIC_UNLIMITED);
	return true;
}

#define PACKET_WORDS	"[nth=N] [count=N] [opcode=NAME] [qp=N] [direction=tx|rx]"

static const struct fault_type {
	const char *name, *second;
	bool (*inject)(const struct request *request);
	unsigned int variant;
	const char *usage;
	size_t least_words, most_words;
} types[] = {
	{ "link", "down", cut_link, true, "", 0, 0 },
	{ "link", "up", cut_link, false, "", 0, 0 },
	{ "module", "out", move_module, false, "", 0, 0 },
	{ "module", "in", move_module, true, "", 0, 0 },
	{ "module", "dim", dim_lane, 0, "[LANE [DBM]]", 0, 2 },
	{ "module", "temperature", set_temperature, 0, "CELSIUS", 1, 1 },
	{ "receiver", "stall", set_receiver, 0, "", 0, 0 },
	{ "receiver", "slow", set_receiver, 0, "MBPS", 1, 1 },
	{ "receiver", "resume", set_receiver, NIC_UNLIMITED, "", 0, 0 },
	{ "commands", "hang", hang_commands, 0, "", 0, 0 },
	{ "commands", "refuse", refuse_commands, 0, "[nth=N] [count=N]", 0, 2 },
	{ "garbage", "registers", make_garbage, GARBAGE_REGISTERS, "", 0, 0 },
	{ "garbage", "commands", make_garbage, GARBAGE_COMMANDS, "", 0, 0 },
	{ "garbage", "events", make_garbage, GARBAGE_EVENTS, "", 0, 0 },
	{ "garbage", "completions", make_garbage, GARBAGE_COMPLETIONS, "", 0, 0 },
	{ "garbage", "ethernet", make_garbage, GARBAGE_ETHERNET, "", 0, 0 },
	{ "garbage", "ones", read_ones, 0, "", 0, 0 },
	{ "fatal", NULL, fail_device, 0, "", 0, 0 },
	{ "drop", NULL, add_packet_fault, PACKET_DROP, PACKET_WORDS, 0, 5 },
	{ "corrupt", NULL, add_packet_fault, PACKET_CORRUPT, PACKET_WORDS, 0, 5 },
	{ "mark", NULL, add_packet_fault, PACKET_MARK, PACKET_WORDS, 0, 5 },
	{ "clear", NULL, clear, 0, "", 0, 0 },
};

/* Lists the second words that go with @name, or else the first words. */
static bool refuse_unknown(const struct request *request, const char *name)
{
	bool named = false;
	size_t at;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		named |= !strcmp(types[i].name, name);
	refuse(request, named ? "'%.20s' goes on with one of:" : "'%.20s' is none of the faults:",
	       name);
	at = strlen(request->answer);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (named ? !strcmp(types[i].name, name) :
			    !i || strcmp(types[i].name, types[i - 1].name) != 0)
			at += snprintf(request->answer + at, NIC_ANSWER_SIZE - at, " %s",
				       named ? types[i].second : types[i].name);
	return false;
}

static bool dispatch(struct request *request)
{
	const char *name = request->count > 0 ? request->words[0] : "";
	const char *second = request->count > 1 ? request->words[1] : "";

	for (const struct fault_type *type = types; type < types + ARRAY_SIZE(types); type++) {
		if (strcmp(type->name, name) != 0 ||
		    (type->second && strcmp(type->second, second) != 0))
			continue;
		request->variant = type->variant;
		request->words += type->second ? 2 : 1;
		request->count -= type->second ? 2 : 1;
		if (request->count < type->least_words || request->count > type->most_words)
			return refuse(request, "'%s%s%s' takes %s", name, type->second ? " " : "",
				      type->second ? second : "",
				      type->most_words ? type->usage : "nothing more");
		return type->inject(request);
	}
	return refuse_unknown(request, name);
}

bool nic_inject(struct nic *nic, const char *text, char answer[NIC_ANSWER_SIZE])
{
	char copy[MAX_TEXT + 1], *words[MAX_WORDS], *rest;
	struct request request = { .nic = nic, .words = words, .answer = answer };

	answer[0] = '\0';
	if (snprintf(copy, sizeof(copy), "%s", text) > MAX_TEXT)
		return refuse(&request, "a fault has at most %d characters", MAX_TEXT);
	for (char *word = strtok_r(copy, " ", &rest); word && request.count < MAX_WORDS;
	     word = strtok_r(NULL, " ", &rest))
		words[request.count++] = word;
	if (!dispatch(&request))
		return false;
	phy_update(nic);
	return true;
}

static const char *json_bool(bool value)
{
	return value ? "true" : "false";
}

void nic_describe_faults(struct nic *nic, char answer[NIC_ANSWER_SIZE])
{
	const struct nic_faults *faults = &nic->faults;

	(void)snprintf(
		answer, NIC_ANSWER_SIZE,
		"{\"link_down\": %s, \"module_out\": %s, \"least_dbm\": %d, \"receiver_held\": %s, \"commands_hang\": %s, \"garbage\": %s, \"fatal\": %s, \"packet_faults_waiting\": %u, \"packets_struck\": %" PRIu64
		", \"refusals_waiting\": %u, \"commands_refused\": %" PRIu64 "}",
		json_bool(nic->phy.cut), json_bool(!nic->phy.module.present),
		module_least_dbm(&nic->phy.module, MODULE_LANES),
		json_bool(nic->receive_mbps != NIC_UNLIMITED),
		json_bool(nic->ailments.commands_hang),
		json_bool(nic->ailments.garbage || nic->ailments.reads_ones),
		json_bool(nic->fatal_reason), faults->packet_count, faults->packets_struck,
		faults->refusals.left, faults->commands_refused);
}
