// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "channel.h"
#include "check.h"
#include "port.h"

#define RETRY_MS	100

int channel_open(const char *server, const char *tcp_port)
{
	struct addrinfo *address, hints = {
		.ai_flags = AI_PASSIVE,
		.ai_family = AF_INET,
		.ai_socktype = SOCK_STREAM,
	};
	int fd = socket(hints.ai_family, hints.ai_socktype, 0);
	int on = 1;

	CHECK(fd >= 0);
	CHECK_OK(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
	CHECK_OK(getaddrinfo(server, tcp_port, &hints, &address));
	if (server) {
		/* The server may still be starting. */
		for (int waited = 0; connect(fd, address->ai_addr, address->ai_addrlen);
		     waited += RETRY_MS) {
			CHECK(errno == ECONNREFUSED && waited < PATIENCE_MS);
			usleep(RETRY_MS * 1000);
		}
	} else {
		int listener = fd;

		CHECK_OK(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
		CHECK(!bind(listener, address->ai_addr, address->ai_addrlen));
		CHECK_OK(listen(listener, 1));
		wait_readable(listener, "the client");
		fd = accept(listener, NULL, NULL);
		CHECK(fd >= 0);
		close(listener);
	}
	freeaddrinfo(address);
	return fd;
}

void channel_swap(int fd, const void *mine, void *theirs, size_t length)
{
	CHECK_EQ(send(fd, mine, length, MSG_NOSIGNAL), length);
	if (recv(fd, theirs, length, MSG_WAITALL) != (ssize_t)length)
		FAIL("the peer has gone");
}
