# SPDX-License-Identifier: GPL-2.0-only
"""The extended transport as an operator turns it on, under stock programs on a direct link."""

import contextlib

import pytest

from lib import dcb, extended, network, traffic
from lib.card import Card
from lib.cluster import on
from lib.extended import OFF, SELECTIVE, SPRAY, TIMELY, enabled
from lib.labs import PLAIN, RXE
from lib.peers import CASES, cases_in, run_case
from lib.tools import ACK_TIMEOUT, ITERATIONS, LISTEN_FIRST, TOOLS, Tool, rping
from lib.workloads import Disk, Users


def atomics(rdma_cm):
    start = f"{LISTEN_FIRST} ib_atomic_bw -R" if rdma_cm else "ib_atomic_bw -x $ROCE_GID"
    command = f"{start} -d $ROCE_DEV -F -n {ITERATIONS} -u {ACK_TIMEOUT}"
    return Tool(command, command, rf"^ *8 +{ITERATIONS} ", rdma_cm)


PROGRAMS = {**{name: tool for name, tool in TOOLS.items()
               if "_bw" in name or name in ("rping", "ucmatose")},
            "ib_atomic_bw": atomics(False), "ib_atomic_bw-R": atomics(True)}


def extended_qps(node):
    return network.counters(node)["extended_qps"]


@contextlib.contextmanager
def pinging(server, client):
    """Keep a connection of rdma_cm's at work."""
    listener = server.start("rping -s -a ::")
    server.wait_for_rdma_cm()
    pinger = client.start(f"stdbuf -oL rping -c -v -a {server.address}")
    pinger.wait_for_output("rdma-ping-1:")
    yield
    pinger.kill()
    listener.kill()


@on(PLAIN)
def test_devlink_refuses_what_cannot_work_and_says_why(lab):
    def refusal(name, value):
        return lab[0].run(dcb.set_parameter(name, value), check=False).stderr

    assert "spraying needs recovery to be selective" in refusal("spray", "true")
    assert "must be go-back-n or selective" in refusal("recovery", "sack")
    assert "must be dcqcn, timely, nscc, none or custom" in refusal("cc", "hpcc")
    assert "has no custom algorithm" in refusal("cc", "custom")
    assert "must be from 0 to 1000000000" in refusal("fabric_rtt_ns", 10**9 + 1)
    with enabled([lab[0]], SPRAY):
        assert "first set spray to false" in refusal("recovery", "go-back-n")
    assert OFF.items() <= dcb.parameters(lab[0]).items()


@on(PLAIN)
def test_ece_and_relaxed_ordering(lab):
    with enabled([lab[0]], SPRAY):
        for case in cases_in("ece/*.c"):
            if case.startswith("after_a_loss"):
                lab[0].fault("drop", "opcode=write-only", "direction=tx")
            lab[0].run(["roce-ece", case])
    lab[0].fault("clear")


@on(PLAIN)
def test_stock_programs_agree_by_ece_or_by_themselves(lab):
    with enabled(lab.nodes, SPRAY):
        for name, tool in PROGRAMS.items():
            before = extended_qps(lab[0])
            tool.run(lab[0], lab[1])
            assert extended_qps(lab[0]) > before, name
        before = extended_qps(lab[0])
        run_case(lab, cases_in("peers/xrc.c")[0])
        assert extended_qps(lab[0]) > before
        TOOLS["udaddy"].run(lab[0], lab[1])


@on(PLAIN)
@pytest.mark.parametrize("settings, of_peer", [
    ({}, ("plain", "plain", "dcqcn")), (TIMELY, ("extended", "extended", "timely")),
    (SELECTIVE, ("selective", "selective", "dcqcn"))], ids=["off", "timely", "selective"])
def test_two_cards_use_what_both_offer(lab, settings, of_peer):
    with enabled([lab[0]], SPRAY), enabled([lab[1]] * bool(settings), settings):
        for server, client in (lab.nodes, lab.nodes[::-1]):
            with pinging(server, client):
                assert extended.agreed(lab[0]) == {
                    ("spray", of_peer[1], "nscc" if settings else "dcqcn")}
                assert extended.agreed(lab[1]) == {of_peer}
        with network.growth(network.counters, lab[1]) as moved:
            traffic.exchange(lab, qps=2, sizes=[1, 20001])
    assert moved["extended_qps"] == 2 * bool(settings) and not moved["rx_bad_qp"]


@on(PLAIN)
def test_only_the_packets_that_a_fault_drops_are_sent_again(lab):
    with (enabled(lab.nodes, SELECTIVE), network.growth(network.counters, lab[0]) as receiver,
          network.growth(network.counters, lab[1]) as sender):
        lab[1].fault("drop", "opcode=write-middle", "direction=tx", "nth=100", "count=3")
        TOOLS["ib_write_bw-R"].run(lab[0], lab[1])
    lab[1].fault("clear")
    assert sender["retransmitted"] == 3 and not sender["local_ack_timeout_err"]
    assert receiver["rx_reordered"] >= receiver["rx_placed_early"] > 0
    assert not receiver["duplicate_request"] and not receiver["out_of_sequence"]


@on(PLAIN)
def test_the_settings_outlast_a_reset_and_the_netdev(lab):
    node, card, wanted = lab[0], Card(lab[0]), SPRAY | {"fabric_rtt_ns": 9000}
    with enabled(lab.nodes, wanted):
        users = Users(node, lab[1])
        node.run(card.reset)
        users.victim.wait_for_output("lost")
        assert "works again" in users.stop()
        node.run(f"{card.unbind_client('eth')} && {card.bind_client('eth')} && roce-port-up")
        assert wanted.items() <= dcb.parameters(node).items()
        with pinging(node, lab[1]):
            assert extended.agreed(node) == {("spray", "spray", "nscc")}


@on(PLAIN)
def test_nvme_agrees_on_the_wire_and_mends_its_losses(lab):
    with enabled(lab.nodes, SPRAY):
        lab[1].run("modprobe nvme-rdma")
        disk = Disk(lab)
        for node in lab:
            assert ("spray", "spray", "nscc") in extended.agreed(node)
        with network.growth(network.counters, disk.target) as moved:
            disk.target.fault("drop", "opcode=send", "direction=tx")
            disk.await_progress()
        disk.close()
    disk.target.fault("clear")
    assert moved["retransmitted"] > 0 and not moved["local_ack_timeout_err"]


@on(RXE)
def test_soft_roce_gets_plain_roce_in_both_directions(lab):
    with enabled([lab[0]], SPRAY), network.growth(network.counters, lab[0]) as moved:
        for client in (0, 1):
            for tool in (rping(), TOOLS["ucmatose"], TOOLS["ib_send_bw"]):
                tool.run(lab[1 - client], lab[client])
        traffic.exchange(lab, qps=2, sizes=[1, 20001])
    assert not moved["extended_qps"] and not moved["rx_malformed"]


@pytest.mark.soak
@on(PLAIN)
@pytest.mark.parametrize("settings", [SELECTIVE, SPRAY, TIMELY],
                         ids=["selective", "spray", "timely"])
def test_every_case_and_tool_of_two_nodes(lab, settings):
    with enabled(lab.nodes, settings):
        for case in CASES:
            run_case(lab, case)
        for tool in TOOLS.values():
            tool.run(lab[0], lab[1])
