// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps nodes that append to one file of a shared folder from overwriting each other.
 *
 * On a 9p mount that allows shared mappings, Linux does not pass O_APPEND on to the
 * host for a file that is opened only for writing. It writes where it last saw the
 * end instead. For O_RDWR it does pass it on, so a seccomp filter hands each open for
 * appending to the agent, which makes it with O_RDWR if the file is in such a folder.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "appends.h"
#include "writeback.h"

#define LOAD(field)	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define EQUAL(value, skip_if_so, skip_if_not) \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, skip_if_so, skip_if_not)

static const char *shared_folder, *other_shares;
static int listener;

/* The result lasts until the thread's next call. */
static const char *in_proc(unsigned int pid, const char *name)
{
	static _Thread_local char path[64];

	(void)snprintf(path, sizeof(path), "/proc/%u/%s", pid, name);
	return path;
}

static bool read_string(unsigned int pid, const char *name, off_t at, char text[PATH_MAX])
{
	int fd = open(in_proc(pid, name), O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return false;
	length = pread(fd, text, PATH_MAX - 1, at);
	close(fd);
	text[length > 0 ? length : 0] = '\0';
	return length > 0 && strlen(text) < PATH_MAX - 1;
}

/* A number of /proc/PID/status: the last on the line that starts with @key. */
static unsigned int status_value(const char *status, const char *key, int base)
{
	const char *line = strstr(status, key);
	const char *last = line ? memrchr(line, '\t', strchrnul(line + 1, '\n') - line) : NULL;

	return last ? strtoul(last, NULL, base) : 0;
}

/* Gives this thread the folders, umask and user with which a process finds files. */
static bool act_as(unsigned int pid, int folder)
{
	char status[PATH_MAX], start[32] = "cwd";

	if (folder != AT_FDCWD)
		(void)snprintf(start, sizeof(start), "fd/%d", folder);
	if (!read_string(pid, "status", 0, status) || unshare(CLONE_FS) ||
	    chdir(in_proc(pid, start)) || chroot(in_proc(pid, "root")))
		return false;
	umask(status_value(status, "\nUmask:", 8));
	setfsgid(status_value(status, "\nGid:", 10));
	setfsuid(status_value(status, "\nUid:", 10));
	return true;
}

/*
 * The filter, which holds for the agent too, lets this call pass. A link such as
 * /proc/self/fd/1 would lead to the agent's own files.
 */
static int open_here(const char *path, unsigned int flags, mode_t mode)
{
	struct open_how how = {
		.flags = flags | O_CLOEXEC,
		.mode = flags & O_CREAT ? mode & ALLPERMS : 0,
		.resolve = RESOLVE_NO_MAGICLINKS,
	};

	return (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
}

/* 0, which no file system has, if the path does not exist. */
static dev_t device_of(const char *path)
{
	struct stat st;

	return stat(path, &st) ? 0 : st.st_dev;
}

/* Whether it is a regular file on one of those devices, or would be once created. */
static bool is_file_on(const dev_t devices[2], const char *path)
{
	int fd = open_here(path, O_PATH, 0);
	struct stat st;
	bool found;

	if (fd < 0 && errno == ENOENT)
		fd = open_here(dirname(strdupa(path)), O_PATH, 0);
	if (fd < 0)
		return false;
	found = !fstat(fd, &st) && (st.st_dev == devices[0] || st.st_dev == devices[1]) &&
		(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode));
	close(fd);
	return found;
}

/* Returns the caller's new descriptor, or -1 to leave the call and any error to the kernel. */
static int open_for(const struct seccomp_notif *call)
{
	const __u64 *args = call->data.args + (call->data.nr == SYS_openat);
	int folder = call->data.nr == SYS_openat ? (int)call->data.args[0] : AT_FDCWD;
	struct seccomp_notif_addfd result = {
		.id = call->id,
		.newfd_flags = args[1] & O_CLOEXEC,
	};
	const dev_t shared[] = { device_of(shared_folder), device_of(other_shares) };
	char path[PATH_MAX];
	int fd, given;

	if (!read_string(call->pid, "mem", (off_t)args[0], path) ||
	    !act_as(call->pid, path[0] == '/' ? AT_FDCWD : folder) ||
	    !is_file_on(shared, path))
		return -1;
	fd = open_here(path, (args[1] & ~O_ACCMODE) | O_RDWR, args[2]);
	if (fd < 0)
		return -1;
	writeback_protect(path);
	result.srcfd = fd;
	given = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &result);
	/* Before the caller goes on: while ours is open, the file cannot be executed. */
	close(fd);
	return given;
}

static void finish(const struct seccomp_notif *call, int fd)
{
	struct seccomp_notif_resp answer = { .id = call->id };

	if (fd < 0)
		answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	else
		answer.val = fd;
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

static void *serve_call(void *call)
{
	finish(call, open_for(call));
	free(call);
	return NULL;
}

/*
 * A caller that waits for its answer cannot be frozen, so system sleep would fail if
 * the agent were frozen first. A guest that lacks the module cannot sleep at all.
 */
static void stay_awake(void)
{
	int fd = open("/sys/module/roce_lab_sleep/parameters/stay_awake", O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	if (write(fd, "1", 1) < 0)
		warn("cannot stay awake");
	close(fd);
}

/* Each call has a thread, since its path may lie on a file system that hangs. */
static void *serve_calls(void *unused)
{
	(void)unused;
	stay_awake();
	/* From this thread, as calls wait for that one's lock. */
	writeback_start();
	for (;;) {
		struct seccomp_notif call = {}, *copy;
		pthread_t thread;

		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call))
			continue;
		copy = malloc(sizeof(call));
		if (copy)
			*copy = call;
		if (copy && !pthread_create(&thread, NULL, serve_call, copy)) {
			pthread_detach(thread);
		} else {
			finish(&call, -1);
			free(copy);
		}
	}
	return NULL;
}

bool keep_appends(const char *folder, const char *shares)
{
	struct sock_filter code[] = {
		LOAD(arch),
		EQUAL(AUDIT_ARCH_X86_64, 0, 10),
		LOAD(nr),
		EQUAL(SYS_open, 0, 2),
		LOAD(args[1]),
		BPF_STMT(BPF_JMP | BPF_JA, 2),
		EQUAL(SYS_openat, 0, 5),
		LOAD(args[2]),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, O_ACCMODE | O_APPEND | O_PATH),
		EQUAL(O_WRONLY | O_APPEND, 1, 0),
		EQUAL(O_RDWR | O_APPEND, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { sizeof(code) / sizeof(*code), code };
	pthread_t thread;

	shared_folder = folder;
	other_shares = shares;
	listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
				SECCOMP_FILTER_FLAG_NEW_LISTENER |
				SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, &program);
	if (listener < 0)
		return false;
	if (pthread_create(&thread, NULL, serve_calls, NULL))
		errx(1, "cannot start a thread");
	return true;
}
