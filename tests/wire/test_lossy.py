# SPDX-License-Identifier: GPL-2.0-only
"""Data stays exact over a link that loses, corrupts, reorders and repeats frames."""

import pytest

from lib import network
from lib.cluster import Lab
from lib.peers import NEEDS_LOSS, run_case
from lib.traffic import EDGE_SIZES, KIB, exchange

FAULTS = ["--loss", "0.01", "--corrupt", "0.01", "--reorder", "0.01", "--duplicate", "0.01"]
# Each lost last packet costs one: 268 ms, or 1 s for a peer that runs on the emulated CPU.
ACK_TIMEOUTS = {"roce_nic": 16, "rxe": 18}

# Three faults of Soft-RoCE limit what it can be asked on such a link:
# - When it sends a fenced request again, it waits for ever for the READs behind it.
# - When it serves a READ again, it goes by the length of the newest request, and its kernel warns
#   if that one was empty.
# - When an ACK is reordered into the responses to its READ, it completes the READ without the
#   rest of its data, and its kernel warns. So its READs get QPs that no ACK comes to.
SMALL = {"qps": 16, "sizes": EDGE_SIZES}
LARGE = {"qps": 16, "sizes": [100 * KIB + 1], "sges": 16}
NOT_EMPTY = {"qps": 8, "sizes": [size for size in EDGE_SIZES if size]}
ACKNOWLEDGED = {"ops": ["send", "send-imm", "write", "write-imm"]}
READS = {"ops": ["read"]}
ALL_BY_NIC = {"client": 0, "one_way": True}
RUNS = {
    "roce_nic": [SMALL, LARGE],
    "rxe": [NOT_EMPTY | ACKNOWLEDGED, NOT_EMPTY | READS, LARGE | ACKNOWLEDGED | {"qps": 4},
            LARGE | READS | {"qps": 4}, NOT_EMPTY | ALL_BY_NIC],
}


def check_that_a_pulled_cable_is_down_at_both_ends(lab):
    for node in [node for node in lab if node.nic == "roce_nic"]:
        for state, carrier in (("down", 0), ("up", 1)):
            node.fault("link", state)
            for end in lab:
                network.await_carrier(end, carrier)


@pytest.mark.alone
@pytest.mark.parametrize("peer", RUNS)
def test_retransmission(peer):
    with Lab("--nic", f"roce_nic,{peer}", *FAULTS) as lab:
        for options in RUNS[peer]:
            exchange(lab, ack_timeout=ACK_TIMEOUTS[peer], **options)
        counted = network.counters(lab[0])

        with network.growth(network.counters, lab[0]) as moved:
            run_case(lab, "every_atomic_runs_exactly_once")
        assert moved["duplicate_request"] > 0 and moved["retransmitted"] > 0
        run_case(lab, "an_srq_serves_many_qps_at_once")
        if peer == "roce_nic":
            run_case(lab, NEEDS_LOSS)
        check_that_a_pulled_cable_is_down_at_both_ends(lab)

    for fault in ("lost", "corrupted", "reordered", "duplicated"):
        assert lab.wire_counts[fault] > 0, fault
    for sign in ("rx_icrc_encapsulated", "out_of_sequence", "duplicate_request", "packet_seq_err",
                 "local_ack_timeout_err", "retransmitted"):
        assert counted[sign] > 0, sign
    assert counted["req_cqe_error"] == counted["resp_cqe_error"] == 0
