// SPDX-License-Identifier: GPL-2.0-only
/*
 * A guest's process 1: runs commands for the host, over one virtio-serial port.
 * Under any other name, such as roce-barrier, it is the client of its own socket,
 * and asks the host to carry out its command line.
 * roce_lab/guests/agent.py is the other end, and describes the messages.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

#include "appends.h"
#include "machine.h"
#include "oom.h"

#define MAX_JOBS	512
#define CHUNK		32768
#define MAX_REQUEST	4096
#define SHUTDOWN_SECS	300
#define ENVIRONMENT	"/run/roce/environment"
#define FOLDER		"/run/roce/folder"
#define KEEPS_APPENDS	"/run/roce/keeps-appends"	/* for roce-boot */
#define SHARES		"/run/roce/shares"

enum kind {
	SPAWN, SPAWN_TTY, INPUT, SIGNAL, RESIZE, ANSWER,
	READY, OUTPUT, ERRORS, TAKEN, EXIT, REQUEST, LEAVE, CREDIT,
	PUT, PAUSE, WAKE, CLOCK,
};

struct header {
	uint32_t kind, id, length;
};

enum stream { IN, OUT, ERR, WAITER, STREAMS };

/* A command, or a process that waits for an answer. Free when all of it has ended. */
struct job {
	uint32_t id;
	pid_t pid;
	int fd[STREAMS];
	char *input;		/* what the command has yet to read */
	size_t input_length;
	bool paced;		/* output waits for @credit */
	int64_t credit;		/* messages allowed, less those sent */
	char *request;		/* the waiter's, once it has gone to the host */
	size_t request_length;
};

static const struct sockaddr_un address = { AF_UNIX, "/run/roce/requests" };
static struct job jobs[MAX_JOBS];
static int jobs_used;		/* no job at or past this index has ever been live */
static int port;

/* The port stops early in a shutdown, which must finish: the end of process 1 is a panic. */
static _Noreturn void outlast_shutdown(void)
{
	sleep(SHUTDOWN_SECS);
	errx(1, "lost the host");
}

static void transfer(void *buffer, size_t length, bool out)
{
	for (char *at = buffer; length;) {
		ssize_t done = out ? write(port, at, length) : read(port, at, length);

		if (done <= 0)
			outlast_shutdown();
		at += done;
		length -= done;
	}
}

/* One write for each message, since every one costs a round trip to QEMU. */
static void tell(enum kind kind, uint32_t id, const void *data, size_t length)
{
	static struct {
		struct header header;
		char data[CHUNK];
	} message;

	message.header = (struct header){ kind, id, length };
	memcpy(message.data, data, length);
	transfer(&message, sizeof(message.header) + length, true);
}

static void tell_exit(uint32_t id, uint8_t status)
{
	tell(EXIT, id, &status, sizeof(status));
}

static void shut(struct job *job, enum stream stream)
{
	close(job->fd[stream]);
	job->fd[stream] = -1;
}

static struct job *new_job(uint32_t id)
{
	struct job *job = jobs;

	while (job < jobs + jobs_used &&
	       (job->pid || job->fd[OUT] >= 0 || job->fd[ERR] >= 0 || job->fd[WAITER] >= 0))
		job++;
	if (job == jobs + MAX_JOBS)
		return NULL;
	if (job == jobs + jobs_used)
		jobs_used++;
	free(job->request);
	*job = (struct job){ .id = id, .fd = { -1, -1, -1, -1 } };
	return job;
}

static struct job *find_job(uint32_t id, bool waiter)
{
	for (struct job *job = jobs; job < jobs + jobs_used; job++)
		if (job->id == id && (waiter ? job->fd[WAITER] >= 0 : job->pid != 0))
			return job;
	return NULL;
}

/* Read afresh for each command, since the device's name and GID index can change. */
static void load_environment(void)
{
	FILE *file = fopen(ENVIRONMENT, "re");
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return;
	while (getline(&line, &size, file) > 0) {
		char *value = strchr(line, '=');

		if (!value)
			continue;
		*value++ = '\0';
		value[strcspn(value, "\n")] = '\0';
		setenv(line, value, 1);
	}
	free(line);
	fclose(file);
}

static _Noreturn void execute(char *words, size_t length)
{
	char **argv = calloc(length + 1, sizeof(*argv));
	size_t count = 0;
	sigset_t none;

	if (!argv || !length)
		_exit(126);
	for (size_t at = 0; at < length; at += strlen(words + at) + 1)
		argv[count++] = words + at;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	load_environment();
	if (chdir(FOLDER) && errno != ENOENT)
		warn("cannot enter the shared folder");
	execvp(argv[0], argv);
	count = errno == ENOENT ? 127 : 126;
	dprintf(STDERR_FILENO, "%s: %s\n", argv[0], strerror(errno));
	_exit((int)count);
}

/* Fills the job's ends and the child's. A terminal has no separate error stream. */
static bool open_streams(struct job *job, int child[], bool tty)
{
	if (tty) {
		if (openpty(&job->fd[OUT], &child[IN], NULL, NULL, NULL))
			return false;
		fcntl(job->fd[OUT], F_SETFD, FD_CLOEXEC);
		job->fd[IN] = fcntl(job->fd[OUT], F_DUPFD_CLOEXEC, 0);
		return job->fd[IN] >= 0;
	}
	for (int stream = IN; stream <= ERR; stream++) {
		int ends[2];

		if (pipe2(ends, O_CLOEXEC))
			return false;
		job->fd[stream] = ends[stream == IN];
		child[stream] = ends[stream != IN];
	}
	return true;
}

static void spawn(uint32_t id, char *words, size_t length, bool tty)
{
	static const char refusal[] = "the guest cannot start another command\n";
	struct job *job = new_job(id);
	int child[] = { -1, -1, -1 };
	pid_t pid = job && open_streams(job, child, tty) ? fork() : -1;

	if (!pid) {
		if (tty) {
			login_tty(child[IN]);
		} else {
			setsid();
			for (int stream = IN; stream <= ERR; stream++)
				dup2(child[stream], stream);
		}
		execute(words, length);
	}
	for (int stream = IN; job && stream <= ERR; stream++) {
		if (child[stream] >= 0)
			close(child[stream]);
		if (pid < 0)
			shut(job, stream);
		else if (job->fd[stream] >= 0)
			fcntl(job->fd[stream], F_SETFL, O_NONBLOCK);
	}
	if (pid > 0) {
		job->pid = pid;
		return;
	}
	tell(ERRORS, id, refusal, strlen(refusal));
	tell_exit(id, 126);
}

/* Returns whether there may be more to read. */
static bool forward(struct job *job, enum stream stream)
{
	static char data[CHUNK];
	ssize_t length;

	if (job->fd[stream] < 0)
		return false;
	length = read(job->fd[stream], data, sizeof(data));
	if (length > 0) {
		tell(stream == OUT ? OUTPUT : ERRORS, job->id, data, length);
		job->credit--;
	} else if (!length || errno != EAGAIN) {
		shut(job, stream);
	}
	return length > 0;
}

static void drop_input(struct job *job)
{
	free(job->input);
	job->input = NULL;
}

static void feed(struct job *job)
{
	ssize_t done;

	if (!job->input)
		return;
	done = write(job->fd[IN], job->input, job->input_length);
	if (done >= 0) {
		job->input_length -= done;
		memmove(job->input, job->input + done, job->input_length);
		if (job->input_length)
			return;
	} else if (errno == EAGAIN) {
		return;
	}
	drop_input(job);
	tell(TAKEN, job->id, "", 0);
}

static void finish(struct job *job, int status)
{
	/* Enough reads to empty a pipe, yet bounded: a background child may write for ever. */
	for (int stream = OUT; stream <= ERR; stream++)
		for (int reads = 0; reads < 64 && forward(job, stream);)
			reads++;
	drop_input(job);
	shut(job, IN);
	job->pid = 0;
	job->paced = false;
	tell_exit(job->id, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static void reap(int signals)
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	if (read(signals, &info, sizeof(info)) < 0)
		return;
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		for (struct job *job = jobs; job < jobs + jobs_used; job++)
			if (job->pid == pid)
				finish(job, status);
}

/* The socket is made to hold it all, so that a waiter that does not read holds nobody up. */
static void answer(struct job *job, const char *data, int length)
{
	int room = length + CHUNK;

	setsockopt(job->fd[WAITER], SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof(room));
	send(job->fd[WAITER], data, length, MSG_NOSIGNAL);
	shut(job, WAITER);
}

/* Nobody reads the commands' output any more, and nobody has heard the waiters. */
static void meet_new_host(void)
{
	for (struct job *job = jobs; job < jobs + jobs_used; job++) {
		job->paced = false;
		if (job->fd[WAITER] >= 0 && job->request)
			tell(REQUEST, job->id, job->request, job->request_length);
	}
}

static int tend_machine(enum kind kind, char *data, size_t length)
{
	if (kind == PUT)
		return put_file(data, length);
	if (kind == CLOCK)
		return set_clock(data);
	if (kind == WAKE && data[0])
		meet_new_host();
	return kind == WAKE ? reseed(data + 1, length - 1) : 0;
}

/* Returns the message's kind. */
static enum kind obey(void)
{
	struct header header;
	struct job *job;
	char *data;

	transfer(&header, sizeof(header), false);
	data = calloc(1, header.length + sizeof(struct winsize));
	if (!data)
		err(1, "message from the host");
	transfer(data, header.length, false);
	job = find_job(header.id, header.kind == ANSWER);

	if (header.kind == SPAWN || header.kind == SPAWN_TTY) {
		spawn(header.id, data, header.length, header.kind == SPAWN_TTY);
	} else if (header.kind >= PUT) {
		tell_exit(header.id, tend_machine(header.kind, data, header.length));
	} else if (!job) {
		/* It ended while the message was on its way. */
	} else if (header.kind == INPUT && header.length && !job->input) {
		job->input = data;
		job->input_length = header.length;
		feed(job);
		return INPUT;
	} else if (header.kind == INPUT) {
		drop_input(job);
		shut(job, IN);
	} else if (header.kind == SIGNAL) {
		/* A child that has not run yet has no group of its own. */
		if (kill(-job->pid, data[0]))
			kill(job->pid, data[0]);
	} else if (header.kind == RESIZE) {
		ioctl(job->fd[IN], TIOCSWINSZ, data);
	} else if (header.kind == ANSWER) {
		answer(job, data, header.length);
	} else if (header.kind == CREDIT) {
		job->paced = header.length;
		job->credit += *(uint32_t *)data;
	}
	free(data);
	return header.kind;
}

static void admit(int listener)
{
	static uint32_t arrivals;
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct job *job = fd < 0 ? NULL : new_job(arrivals++);

	if (job)
		job->fd[WAITER] = fd;
	else if (fd >= 0)
		close(fd);
}

/* A request is a single write. Whatever follows it means that the waiter has gone. */
static void hear(struct job *job)
{
	char request[MAX_REQUEST];
	ssize_t length = job->request ? 0 : read(job->fd[WAITER], request, sizeof(request));

	if (length > 0)
		job->request = malloc(length);
	if (length > 0 && job->request) {
		memcpy(job->request, request, length);
		job->request_length = length;
		tell(REQUEST, job->id, request, length);
	} else {
		shut(job, WAITER);
		tell(LEAVE, job->id, "", 0);
	}
}

static void serve(struct job *job, enum stream stream)
{
	if (stream == IN)
		feed(job);
	else if (stream == WAITER)
		hear(job);
	else
		forward(job, stream);
}

static bool is_awaited(const struct job *job, enum stream stream)
{
	return stream == IN ? job->input != NULL : !job->paced || job->credit > 0;
}

static void serve_once(int signals, int listener)
{
	static struct pollfd fds[3 + MAX_JOBS * STREAMS];
	struct pollfd *streams = fds + 3;
	int count = jobs_used * STREAMS;

	fds[0] = (struct pollfd){ .fd = port, .events = POLLIN };
	fds[1] = (struct pollfd){ .fd = signals, .events = POLLIN };
	fds[2] = (struct pollfd){ .fd = listener, .events = POLLIN };
	for (int i = 0; i < count; i++) {
		const struct job *job = &jobs[i / STREAMS];
		enum stream stream = i % STREAMS;

		streams[i].fd = is_awaited(job, stream) ? job->fd[stream] : -1;
		streams[i].events = stream == IN ? POLLOUT : POLLIN;
	}
	if (poll(fds, 3 + count, -1) < 0)
		return;
	for (int i = 0; i < count; i++)
		if (streams[i].revents)
			serve(&jobs[i / STREAMS], i % STREAMS);
	while (fds[0].revents && obey() == PAUSE)
		;
	if (fds[1].revents)
		reap(signals);
	if (fds[2].revents)
		admit(listener);
}

/* The port appears some time after its driver has loaded. */
static int open_port(void)
{
	for (;; usleep(10000)) {
		glob_t found;
		int fd;

		if (glob("/dev/vport*", 0, NULL, &found))
			continue;
		fd = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);
		globfree(&found);
		if (fd >= 0)
			return fd;
	}
}

static int ask_host(int fd, char **argv)
{
	char text[MAX_REQUEST];
	size_t length = 0;
	uint8_t status;
	ssize_t got;

	argv[0] = program_invocation_short_name;
	for (; *argv; argv++) {
		size_t size = strlen(*argv) + 1;

		if (size > sizeof(text) - length)
			errx(2, "the arguments are longer than the %d bytes allowed", MAX_REQUEST);
		memcpy(text + length, *argv, size);
		length += size;
	}
	if (connect(fd, (const struct sockaddr *)&address, sizeof(address)) ||
	    send(fd, text, length, MSG_NOSIGNAL) < 0 || read(fd, &status, sizeof(status)) <= 0)
		errx(1, "the lab does not answer");
	while ((got = read(fd, text, sizeof(text))) > 0)
		if (fwrite(text, got, 1, status ? stderr : stdout) != 1)
			break;
	if (got || fflush(stdout))
		err(1, "cannot pass the answer on");
	return status;
}

int main(int argc, char **argv)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	sigset_t blocked;
	int signals;

	if (fd < 0)
		err(1, "socket");
	if (argc && strcmp(program_invocation_short_name, "roce-agent") != 0)
		return ask_host(fd, argv);

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	signals = signalfd(-1, &blocked, SFD_CLOEXEC);
	sigaddset(&blocked, SIGPIPE);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	if (signals < 0 || bind(fd, (const struct sockaddr *)&address, sizeof(address)) ||
	    chmod(address.sun_path, 0666) || listen(fd, MAX_JOBS))
		err(1, "cannot start");
	if (keep_appends(FOLDER, SHARES))
		mknod(KEEPS_APPENDS, S_IFREG | 0644, 0);
	oom_probe_start();
	port = open_port();
	tell(READY, 0, "", 0);
	for (;;)
		serve_once(signals, fd);
}
