# SPDX-License-Identifier: GPL-2.0-only
"""UD multicast, and latency by completion timestamps, by the manual's recipes."""

import re
import time

from lib.cluster import on
from lib.lab_user import roce_lab
from lib.labs import PLAIN, RXE
from lib.recipes import Roles, both_ways, packets

DATAGRAMS = 100
SAMPLES = 250


@on(PLAIN, RXE)
@both_ways
def test_mckey(lab, exchanged):
    roles = Roles(lab, exchanged)
    receiver = roles.server.start(roles("multicast-receiver"))
    receiver.wait_for_output("receiving data transfers")
    before = packets(roles.server)
    # The receiver ends only when it has every datagram, and the sender may exit with some unsent.
    while packets(roles.server) - before < DATAGRAMS:
        sent = packets(roles.server)
        assert "return status 0" in roles.client.run(roles("multicast-sender")).stdout
        assert packets(roles.server) > sent
    assert "return status 0" in receiver.wait().stdout


def with_latency_built(lab, **how):
    """On the host, which is many times faster. test_lab_examples.py builds it in a guest."""
    roles = Roles(lab, **how)
    done = roce_lab("exec", "--", "make", "-C", "examples", cwd=lab.folder)
    assert done.returncode == 0, done.stderr
    return roles


@on(PLAIN, RXE)
def test_latency_distribution(lab):
    roles = with_latency_built(lab, exchanged=True)     # Soft-RoCE can only be the echo
    server = roles.server.start(roles("latency-server"))
    roles.server.wait_for_rdma_cm()
    started = time.monotonic()
    summary, *rows = roles.client.run(roles("latency-client")).stdout.splitlines()
    elapsed = time.monotonic() - started
    server.wait()

    assert summary.startswith(f"{SAMPLES} round trips")
    least, median, *_, most = map(float, re.findall(r"\d+\.\d", summary))
    assert 0 < least <= median < most
    # However fast the host is, the samples fit in the run, unless the clock's rate is misstated.
    assert median * SAMPLES / 2 < elapsed * 1e6
    assert sum(int(row.split()[3]) for row in rows) == SAMPLES


@on(RXE)
def test_latency_names_a_device_without_timestamps(lab):
    roles = with_latency_built(lab)
    roles.server.start(roles("latency-server"))
    roles.server.wait_for_rdma_cm()
    result = roles.client.run(roles("latency-client"), check=False)
    assert (result.status, result.stderr) == (1, "latency: rxe0 has no completion timestamps\n")
