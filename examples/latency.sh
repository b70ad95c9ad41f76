#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Builds latency.c and runs it between two nodes:  roce-lab run -- examples/latency.sh
# Every node runs this script, in the same shared folder.
set -eu
here=$(dirname -- "$0")

if [ "$ROCE_NODE" = 0 ]; then
	make --silent -C "$here"
	"$here/build/latency" &
	until rdma resource show cm_id | grep -q LISTEN; do
		kill -0 $!
		sleep 0.1
	done
	roce-barrier
	wait $!
else
	roce-barrier
	[ "$ROCE_NODE" != 1 ] || "$here/build/latency" node0
fi
