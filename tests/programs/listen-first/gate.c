// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded on two nodes, this holds each rdma_connect() until the other node's
 * rdma_listen() has returned, and changes nothing else.
 *
 * perftest -R tells its client to connect before its server listens. A server
 * that loses that race rejects the client, on any NIC, and the client crashes.
 */
#include <dlfcn.h>
#include <rdma/rdma_cma.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define REAL(name) ((typeof(name) *)dlsym(RTLD_NEXT, #name))

static void meet_other_node(void)
{
	char *argv[] = { "roce-barrier", NULL };
	int status;
	pid_t pid;

	CHECK_OK(posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ));
	CHECK_EQ(waitpid(pid, &status, 0), pid);
	CHECK_OK(status);
}

int rdma_listen(struct rdma_cm_id *id, int backlog)
{
	int result = REAL(rdma_listen)(id, backlog);

	if (!result)
		meet_other_node();
	return result;
}

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	meet_other_node();
	return REAL(rdma_connect)(id, param);
}
