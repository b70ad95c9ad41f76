// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The model's parser against the tests' own. ROCE_VECTORS may name a file of
 * captured frames, as lines of "name hex", each of which becomes a case.
 */
#include <stdio.h>

#include "wire/parse.h"

#include "harness/peer.h"

#define MAX_VECTORS	256
#define TYPE_LLDP	0x88cc

struct vector {
	char *name;
	uint8_t *bytes;
	size_t len;
};

static void assert_same_route(const struct roce_route *route, const struct roce *own)
{
	assert_memory_equal(route->dmac, own->dmac, sizeof(own->dmac));
	assert_memory_equal(route->smac, own->smac, sizeof(own->smac));
	assert_memory_equal(route->dgid, own->dgid, sizeof(own->dgid));
	assert_memory_equal(route->sgid, own->sgid, sizeof(own->sgid));
	assert_int_equal(route->format == ROCE_V1, own->v1);
	assert_int_equal(route->tagged, own->tagged);
	assert_int_equal(route->vlan_tci, own->tci);
	assert_int_equal(route->traffic_class, own->traffic_class);
	assert_int_equal(route->hop_limit, own->hop_limit);
	assert_int_equal(route->flow_label, own->flow_label);
	assert_int_equal(route->udp_source, own->source_port);
}

static void assert_same_transport(const struct roce_transport *hdr, const struct roce *own)
{
	assert_int_equal(hdr->opcode, own->opcode);
	assert_int_equal(hdr->solicited, own->solicited);
	assert_int_equal(hdr->ack_request, own->ack_request);
	assert_int_equal(hdr->pkey, own->pkey);
	assert_int_equal(hdr->dest_qpn, own->dest_qpn);
	assert_int_equal(hdr->psn, own->psn);
	assert_int_equal(hdr->qkey, own->qkey);
	assert_int_equal(hdr->src_qpn, own->source_qpn);
	assert_int_equal(hdr->srqn, own->srqn);
	assert_int_equal(hdr->flush_scope << 4 | hdr->flush_type, own->feth);
	assert_int_equal(hdr->swap_add, own->swap_add);
	assert_int_equal(hdr->compare, own->compare);
	assert_int_equal(hdr->original, own->original);
	assert_int_equal(hdr->addr, own->addr);
	assert_int_equal(hdr->rkey, own->rkey);
	assert_int_equal(hdr->dma_length, own->dma_len);
	assert_int_equal(hdr->syndrome, own->syndrome);
	assert_int_equal(hdr->msn, own->msn);
	assert_int_equal(hdr->imm, own->imm | own->invalidate_key);
	assert_int_equal(hdr->payload_length, own->len);
}

static void assert_parsed_alike(uint8_t *frame, size_t len)
{
	struct roce_packet packet;
	struct roce own = { 0 };

	require(rnic_parse_marks(&packet, frame, len) && rnic_parse_route(&packet));
	assert_int_equal(rnic_parse_transport(&packet), ROCE_GOOD);
	assert_true(frame_parse(frame, len, &own));
	assert_same_route(&packet.route, &own);
	assert_same_transport(&packet.hdr, &own);
	assert_ptr_equal(packet.payload, own.payload);

	frame[len - 5] ^= 1;
	require(rnic_parse_marks(&packet, frame, len) && rnic_parse_route(&packet));
	assert_int_equal(rnic_parse_transport(&packet), ROCE_BAD_ICRC);
}

static const struct built_row {
	const char *name;
	enum drv_gid gid;
} built_rows[] = { { "IPv4", GID_IPV4 }, { "IPv6 on a VLAN", GID_IPV6_VLAN }, { "v1", GID_V1 } };

static bool is_defined(int opcode)
{
	uint8_t op = frame_operation(opcode);

	return op <= FETCH_ADD || op == SEND_LAST_INV || op == SEND_ONLY_INV || op == FLUSH ||
	       op == ATOMIC_WRITE || op == DATAGRAM || op == DATAGRAM_IMM;
}

TEST(parses_every_opcode_over)
{
	const struct built_row *row = *state;
	uint8_t frame[FRAME_ROOM];
	struct drv_qp *qp;

	rig_use_gid(row->gid);
	qp = peer_qp();
	for (int op = 0; op <= UINT8_MAX; op++) {
		struct roce packet = peer_packet(qp, op, op, 0, 5 + 11 * op);

		assert_int_equal(rnic_opcode_traits(op) != 0, is_defined(op));
		if (!is_defined(op))
			continue;
		packet.feth = 0x12;
		packet.invalidate_key = PEER_RKEY;
		packet.traffic_class = 0xa0 + op % 32;
		packet.flow_label = 0x87654;
		packet.solicited = op % 2;
		packet.msn = 0xfedcba;
		assert_parsed_alike(frame, frame_build(&packet, frame));
	}
}

/* A frame may lie in memory that its sender can still write. */
TEST(keeps_the_headers_that_it_first_saw)
{
	struct drv_qp *qp = peer_qp_in(RNIC_QP_RC, RNIC_QPS_RTS);
	struct roce packet = peer_packet(qp, WRITE_ONLY, 0, 0, 200);
	uint8_t sent[FRAME_ROOM], shared[FRAME_ROOM], copied[FRAME_ROOM];
	size_t len = frame_build(&packet, sent);
	struct roce_packet parsed;

	memcpy(shared, sent, len);
	assert_true(rnic_parse_marks(&parsed, shared, len));
	memset(shared, 0xff, ROCE_MAX_HEADERS);

	assert_true(rnic_parse_route(&parsed));
	assert_int_equal(rnic_parse_transport(&parsed), ROCE_GOOD);
	assert_memory_equal(parsed.route.dmac, sent, MAC_SIZE);
	assert_int_equal(parsed.hdr.opcode, WRITE_ONLY);
	assert_int_equal(parsed.hdr.dma_length, 200);
	rnic_packet_copy_frame(&parsed, copied);
	assert_memory_equal(copied, sent, len);
}

TEST(judges_the_capture)
{
	const struct vector *vector = *state;
	struct roce_packet packet;

	if (frame_get(vector->bytes + 12, 2) == TYPE_LLDP)
		assert_false(rnic_parse_marks(&packet, vector->bytes, vector->len) &&
			     rnic_parse_route(&packet));
	else
		assert_parsed_alike(vector->bytes, vector->len);
}

/* Turns the digits into bytes where they lie. */
static bool decode(struct vector *vector, char *hex)
{
	vector->bytes = (uint8_t *)hex;
	vector->len = strlen(hex) / 2;
	if (vector->len < 14 || strspn(hex, "0123456789abcdefABCDEF") != 2 * vector->len)
		return false;
	for (size_t i = 0; i < vector->len; i++)
		vector->bytes[i] = strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	return true;
}

/* Returns how many it read, or 0 unless the whole file is good. */
static size_t load(const char *path, struct vector *vectors)
{
	FILE *file = fopen(path, "r");
	size_t count = 0;
	char *hex;

	if (!file)
		return 0;
	while (count < MAX_VECTORS && fscanf(file, "%ms %ms", &vectors[count].name, &hex) == 2 &&
	       decode(&vectors[count], hex))
		count++;
	if (!feof(file))
		count = 0;
	fclose(file);
	return count;
}

int main(void)
{
	static struct vector vectors[MAX_VECTORS];
	struct test_case cases[] = {
		TABLE(parses_every_opcode_over, built_rows),
		TABLE(judges_the_capture, vectors),
		CASE(keeps_the_headers_that_it_first_saw),
	};
	const char *path = getenv("ROCE_VECTORS");

	cases[1].row_count = path ? load(path, vectors) : 0;
	if (path && !cases[1].row_count) {
		print_error("ROCE_VECTORS: %s does not hold lines of \"name hex\"\n", path);
		return EXIT_FAILURE;
	}
	return cases_run("vectors", cases, COUNT_OF(cases));
}
