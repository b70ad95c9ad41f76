// SPDX-License-Identifier: GPL-2.0-only
/* roce-inject NETDEV HEX...: sends each argument as one Ethernet frame. */
#include <net/if.h>
#include <netpacket/packet.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "check.h"

static void send_frame(int fd, const char *hex)
{
	size_t length = strlen(hex) / 2;
	unsigned char *frame = allocate(length, 1);

	for (size_t i = 0; i < length; i++) {
		char digits[] = { '0', 'x', hex[2 * i], hex[2 * i + 1], '\0' };

		frame[i] = parse_number(digits);
	}
	CHECK_EQ(send(fd, frame, length, 0), length);
	free(frame);
}

int main(int argc, char **argv)
{
	struct sockaddr_ll address = { .sll_family = AF_PACKET };
	int fd;

	if (argc < 3)
		FAIL("usage: roce-inject NETDEV HEX...");

	address.sll_ifindex = (int)if_nametoindex(argv[1]);
	CHECK(address.sll_ifindex);
	fd = socket(AF_PACKET, SOCK_RAW, 0);
	CHECK(fd >= 0);
	CHECK_OK(bind(fd, (struct sockaddr *)&address, sizeof(address)));
	for (int i = 2; i < argc; i++)
		send_frame(fd, argv[i]);
	return 0;
}
