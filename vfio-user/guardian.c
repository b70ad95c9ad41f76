// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * If a socket is closed with a message unread, its other end gets ECONNRESET, on which QEMU 11.1
 * fails an assertion. After a plain end of file, QEMU goes on with a card that reads as all ones.
 */
#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "guardian.h"
#include "live/real_time.h"

#define QUIET_MS	10
#define BACKLOG_NS	(200 * NS_PER_MS)

/* One byte and one descriptor */
struct parcel {
	struct msghdr header;
	struct iovec data;
	char byte;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void parcel_init(struct parcel *parcel)
{
	*parcel = (struct parcel){
		.header = {
			.msg_iov = &parcel->data,
			.msg_iovlen = 1,
			.msg_control = parcel->control,
			.msg_controllen = sizeof(parcel->control),
		},
		.data = { &parcel->byte, 1 },
	};
}

void guardian_entrust(int guardian, int fd)
{
	struct parcel parcel;
	struct cmsghdr *rights = (struct cmsghdr *)parcel.control;

	parcel_init(&parcel);
	rights->cmsg_len = CMSG_LEN(sizeof(fd));
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
	if (sendmsg(guardian, &parcel.header, MSG_NOSIGNAL) < 0)
		warn("QEMU may not outlive this server, whose second process has gone");
}

/* Returns the last connection, or -1, once the server has ended. */
static int await_end(int server)
{
	struct parcel parcel;
	int fd = -1;

	for (;;) {
		parcel_init(&parcel);
		if (recvmsg(server, &parcel.header, 0) <= 0 || !parcel.header.msg_controllen)
			return fd;
		if (fd >= 0)
			close(fd);
		memcpy(&fd, CMSG_DATA((struct cmsghdr *)parcel.control), sizeof(fd));
	}
}

static bool discard(int fd)
{
	char bytes[1 << 16];

	return recv(fd, bytes, sizeof(bytes), MSG_DONTWAIT) > 0;
}

static void hang_up(int fd)
{
	struct pollfd client = { .fd = fd, .events = POLLIN };
	uint64_t deadline_ns = real_time() + BACKLOG_NS;

	/* Behind writes that QEMU still had to send, each read would wait for its timeout. */
	while (discard(fd) && real_time() < deadline_ns)
		poll(&client, 1, QUIET_MS);
	shutdown(fd, SHUT_RDWR);
	while (discard(fd))
		continue;
}

static void guard(int server)
{
	sigset_t all;
	int fd;

	/* What is aimed at the server, its name or its process group must pass this by. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_NAME, "roce-guardian");
	setsid();
	dup2(server, 0);
	closefrom(1);

	fd = await_end(0);
	if (fd >= 0)
		hang_up(fd);
	_exit(EXIT_SUCCESS);
}

int guardian_start(void)
{
	int ends[2];
	pid_t child;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) || (child = fork()) < 0)
		err(EXIT_FAILURE, "cannot start a process");
	if (!child)
		guard(ends[1]);
	close(ends[1]);
	return ends[0];
}
