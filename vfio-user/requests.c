// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>

#include "host/fault_describe.h"
#include "host/fault_parse.h"
#include "requests.h"
#include "server.h"
#include "switch/values.h"

#define MAX_REQUEST	256

/* Returns what follows @word in @request, or NULL if that starts with another word. */
static const char *after(const char *request, const char *word)
{
	size_t len = strcspn(request, " ");

	if (len != strlen(word) || strncmp(request, word, len) != 0)
		return NULL;
	return request + len + strspn(request + len, " ");
}

static bool is(const char *text, const char *word)
{
	return strcmp(text, word) == 0;
}

static bool inject(struct host *host, const char *request, struct plan_error *error)
{
	char complaint[RNIC_FAULT_COMPLAINT_SIZE];
	enum rnic_fault_result result;
	struct rnic_fault fault;

	if (!rnic_fault_parse(request, &fault, complaint))
		return plan_refuse(error, "%s", complaint);
	result = rnic_fault_inject(host->card, &fault);
	if (result != RNIC_FAULT_OK)
		return plan_refuse(error, "%s", rnic_fault_describe_result(result).s);
	host_apply_line(host);
	return true;
}

static bool change(struct host *host, const char *request, struct plan_error *error)
{
	const char *carrier = after(request, "carrier"), *scale = after(request, "time-scale");
	uint64_t number;

	if (carrier) {
		if (!is(carrier, "up") && !is(carrier, "down"))
			return plan_refuse(error, "'carrier' takes up or down");
		host->no_carrier = is(carrier, "down");
		return true;
	}
	if (scale) {
		if (!parse_number(scale, 1, LINE_MAX_TIME_SCALE, &number))
			return plan_refuse(error, "'time-scale' must be from 1 to %d",
					   LINE_MAX_TIME_SCALE);
		host->line.time_scale = number;
		host_apply_line(host);
		return true;
	}
	if (after(request, "aer"))
		return plan_refuse(error, "vfio-user cannot carry a PCI Express error (AER)");
	if (after(request, "unplug") || after(request, "plug"))
		return plan_refuse(error, "vfio-user cannot carry an unplug or a plug");
	return inject(host, request, error);
}

static bool answer(struct host *host, const char *request, FILE *out, struct plan_error *error)
{
	struct rnic_fault_state state;

	if (!host->card)
		return plan_refuse(error, "the NIC is not plugged in");

	rnic_fault_query(host->card, &state);
	if (is(request, "status"))
		(void)fprintf(out, "%s\n", rnic_fault_describe_state(&state).s);
	else if (is(request, "signal-lost"))
		(void)fprintf(out, "{\"signal_lost\": %s}\n", state.signal_lost ? "true" : "false");
	else if (change(host, request, error))
		(void)fputs("{}\n", out);
	else
		return false;
	return true;
}

bool request_answer(void *context, const char *request, FILE *out, struct plan_error *error)
{
	struct server *server = context;
	char line[MAX_REQUEST + 1];
	size_t len = strlen(request);
	bool ok;

	while (len && isspace((unsigned char)request[len - 1]))
		len--;
	if (len > MAX_REQUEST)
		return plan_refuse(error, "a request has at most %d characters", MAX_REQUEST);
	(void)snprintf(line, sizeof(line), "%.*s", (int)len, request);

	server_lock(server);
	ok = answer(&server->host, line, out, error);
	server_unlock(server);
	return ok;
}
