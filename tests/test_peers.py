# SPDX-License-Identifier: GPL-2.0-only
"""UC, SRQs, atomics, FLUSH, windows, builders and XRC between two nodes, both ways at once."""

import pytest

import network
from cluster import Lab, on
from labs import JITTER, PLAIN, RXE
from peers import BEYOND_SOFT_ROCE, CASES, NEEDS_LOSS, play
from test_lossy import FAULTS


@on(PLAIN, JITTER)
@pytest.mark.parametrize("case", CASES)
def test_with_the_same_nic(lab, case):
    play(lab, case)


@on(RXE)
@pytest.mark.parametrize("case", [name for name in CASES if name not in BEYOND_SOFT_ROCE])
def test_with_soft_roce(lab, case):
    play(lab, case)


@pytest.mark.alone
@pytest.mark.parametrize("peer", ["roce_nic", "rxe"])
def test_over_a_lossy_link(peer):
    with Lab("--nic", f"roce_nic,{peer}", *FAULTS) as lab:
        play(lab, "every_atomic_runs_exactly_once")
        counted = network.counters(lab[0])
        assert counted["duplicate_request"] > 0 and counted["retransmitted"] > 0
        play(lab, "an_srq_serves_many_qps_at_once")
        if peer == "roce_nic":
            play(lab, NEEDS_LOSS)
