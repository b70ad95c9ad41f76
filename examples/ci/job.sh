#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A CI job:  job.sh [OPTION...] -- COMMAND...     The options are those of `roce-lab run`.
# Leaves roce-results/junit.xml, and roce-results/capture.pcap unless the run passed.
#
#   ROCE_LAB      the path of roce-lab, if it is not on PATH
#   JOB_PACKAGES  Debian packages for the guests, with commas between
#   JOB_ARCHIVE   an exported cache to run from, offline; it is made if it is missing
set -eu
lab=${ROCE_LAB:-roce-lab}
results=roce-results

mkdir -p $results
rm -f $results/junit.xml $results/capture.pcap

if [ -n "${JOB_ARCHIVE-}" ]; then
	if [ -e "$JOB_ARCHIVE" ]; then
		"$lab" cache import "$JOB_ARCHIVE"
	else
		"$lab" cache export ${JOB_PACKAGES:+"--package=$JOB_PACKAGES"} "$JOB_ARCHIVE"
	fi
	set -- --offline "$@"
fi

"$lab" run ${JOB_PACKAGES:+"--package=$JOB_PACKAGES"} --timeout 600 \
	--junit $results/junit.xml --pcap $results/capture.pcap "$@"
rm $results/capture.pcap
