# SPDX-License-Identifier: GPL-2.0-only
"""Two nodes write to a third through each preset, and through fabrics that are set up wrongly."""

import contextlib
import json

from lib import network, switches
from lib.cluster import on
from lib.labs import LOSSLESS
from lib.switches import CNP, DATA, Incast, switch

SENDERS = ("node1", "node2")
FRAMES = 3000   # 12 MB: many times what a queue and its headroom hold
NO_ECN = ("ecn=none", "ecn=3")


@contextlib.contextmanager
def counted(lab):
    """Yield how far each node's RDMA and ethtool counters move during the block."""
    def read(node):
        return {**network.counters(node), **network.port_counters(node)}

    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(network.growth(read, node)) for node in lab.nodes]


def both_paused(seen):
    return all(seen.total("tx_pauses", DATA, peer=name) for name in SENDERS)


def cnps_reach_both(seen):
    return all(seen.total("tx_frames", CNP, peer=name) >= 3 for name in SENDERS)


def assert_dcqcn_ran(end, receiver, *senders):
    assert end.total("ecn_marks") == end.total("ecn_marks", DATA, peer="node0")
    assert (end.total("ecn_marks") >= receiver["np_ecn_marked_roce_packets"]
            >= receiver["np_cnp_sent"] >= sum(each["rp_cnp_handled"] for each in senders))
    assert all(each["rp_cnp_handled"] for each in senders)


@on("--nodes 3 --fabric lossy")
def test_lossy_drops_frames_and_the_counters_explain_it(lab):
    with counted(lab) as (receiver, *senders), Incast(lab, drops=True) as incast:
        incast.until(lambda seen: seen.total("drops"))
        incast.carry(FRAMES)
    end = incast.end
    assert end.total("drops") == end.total("queue_full", DATA, peer="node0")
    assert (end.total("rx_frames", DATA) ==
            end.total("tx_frames", DATA) + end.total("drops", DATA))
    assert 2**20 - 4200 < end.total("queue_peak", DATA, peer="node0") <= 2**20
    assert receiver["out_of_sequence"] and sum(each["packet_seq_err"] for each in senders)
    assert end.total("tx_pauses") == end.total("ecn_marks") == receiver["np_cnp_sent"] == 0


@on("--nodes 3 --fabric pfc")
def test_pfc_drops_nothing_and_pauses_only_its_priority(lab):
    with counted(lab) as (receiver, *senders), Incast(lab) as incast:
        incast.until(both_paused)
        incast.carry(FRAMES)
    end = incast.end
    assert end.total("drops") == end.total("ecn_marks") == receiver["out_of_sequence"] == 0
    assert end.priorities_with("tx_pauses") == {DATA}
    memory = json.loads(switch(lab, "show --json"))["switches"][0]["memory"]
    assert end.total("queue_peak", DATA, peer="node0") <= memory["peak"]
    assert f"memory: {12 * 10**6 + memory['headroom']} bytes needed" in switch(lab, "show")
    for moved in senders:
        assert [each for each in range(8) if moved[f"rx_prio{each}_pause"]] == [DATA]


@on("--nodes 3 --fabric ecn")
def test_ecn_marks_frames_and_cnps_flow(lab):
    with counted(lab) as moved, Incast(lab) as incast:
        incast.until(cnps_reach_both)
        incast.carry(FRAMES)
    assert_dcqcn_ran(incast.end, *moved)
    assert incast.end.total("tx_pauses") == 0


@on(LOSSLESS)
def test_lossless_marks_frames_and_drops_none(lab):
    with counted(lab) as moved, Incast(lab) as incast:
        incast.until(cnps_reach_both)
        incast.carry(FRAMES)
    assert_dcqcn_ran(incast.end, *moved)
    assert incast.end.total("drops") == moved[0]["out_of_sequence"] == 0


@on("--nodes 3 --fabric pfc")
def test_senders_without_pfc_overrun_the_headroom(lab):
    setting = "dcb pfc set dev $ROCE_NETDEV prio-pfc 3:"
    with (network.changed(lab[1], setting + "off", setting + "on"),
          network.changed(lab[2], setting + "off", setting + "on"), Incast(lab) as incast):
        incast.until(lambda seen: seen.total("drops"))
    assert incast.end.total("drops") == incast.end.total("headroom", DATA)
    assert incast.end.total("tx_pauses", DATA)


@on("--nodes 3 --fabric pfc")
def test_pfc_does_not_protect_another_priority(lab):
    with Incast(lab, tos=0) as incast:
        incast.until(lambda seen: seen.total("drops"))
    assert incast.end.total("drops") == incast.end.total("queue_full", 0, peer="node0")
    assert incast.end.total("tx_pauses") == 0


@on(LOSSLESS)
def test_a_guest_changes_pfc_and_ecn_under_traffic(lab):
    def phase(settings):
        """Frames that came in under the old settings have left before the counting starts."""
        lab[0].run(f"roce-switch set {settings}")
        incast.carry(FRAMES // 3)
        lab[0].run("roce-switch clear")

    with switches.changed(lab, *NO_ECN), Incast(lab, drops=True) as incast:
        seen = incast.until(both_paused)
        assert seen.total("drops") == seen.total("ecn_marks") == 0

        phase("pfc=none")
        assert incast.until(lambda seen: seen.total("drops")).total("tx_pauses") == 0

        phase("pfc=3")
        incast.until(both_paused)
        assert incast.carry(FRAMES // 3).total("drops") == 0

        switch(lab, "clear")
        lab[0].run("roce-switch set ecn=3")
        assert incast.until(cnps_reach_both).total("drops") == 0
