# SPDX-License-Identifier: GPL-2.0-only
"""Data stays exact over a link that loses, corrupts, reorders and repeats frames."""

import pytest

import network
from cluster import Lab
from traffic import EDGE_SIZES, KIB, exchange

FAULTS = ["--loss", "0.01", "--corrupt", "0.01", "--reorder", "0.01", "--duplicate", "0.01"]
ACK_TIMEOUT = 16    # 268 ms, which each lost last packet costs


@pytest.mark.parametrize("peer", ["roce_nic", "rxe"])
def test_retransmission(peer):
    # When Soft-RoCE serves a READ again, it goes by the length of the newest request, and
    # its kernel warns if that one was empty.
    sizes = [size for size in EDGE_SIZES if size or peer != "rxe"]
    with Lab("--nic", f"roce_nic,{peer}", *FAULTS) as lab:
        exchange(lab, sizes=sizes, qps=16, ack_timeout=ACK_TIMEOUT)
        exchange(lab, sizes=[100 * KIB + 1], qps=16, sges=16, ack_timeout=ACK_TIMEOUT)
        counted = network.counters(lab[0])

    for fault in ("lost", "corrupted", "reordered", "duplicated"):
        assert lab.wire_counts[fault] > 0, fault
    for sign in ("rx_icrc_encapsulated", "out_of_sequence", "duplicate_request", "packet_seq_err",
                 "local_ack_timeout_err", "retransmitted"):
        assert counted[sign] > 0, sign
    assert counted["req_cqe_error"] == counted["resp_cqe_error"] == 0
