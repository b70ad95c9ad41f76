# SPDX-License-Identifier: GPL-2.0-only
"""ntuple filters, RSS contexts, adaptive coalescing and RMON, each by its effect on node 0."""

import json
import re

import pytest
from scapy.layers.inet import ICMP, IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Dot1Q, Ether

from lib import ethtool, network, pods
from lib.card import Card
from lib.cluster import on
from lib.labs import ETHERNET
from lib.waiting import until

SIZE = 1400     # tells the frames from any others
V4, V6 = IP(src="203.0.113.1", dst="203.0.113.2"), IPv6(src="2001:db8::a", dst="2001:db8::b")
REG_MODERATION = 0x2400

pytestmark = on(ETHERNET)


@pytest.fixture
def node(lab):
    """It has two queues, and only a filter leads to the second."""
    with ethtool.setting(lab[0], "-L combined 2", "-L combined 1"), \
            ethtool.setting(lab[0], "-X equal 1", "-X default"):
        yield lab[0]


def fates(lab, packets, target=None):
    """Return how many of some packets went to each queue, and how many a filter dropped."""
    target = target or lab[0]
    header = Ether(dst=network.mac(target))
    frames = [header / each if Ether not in each else each for each in packets]
    with network.growth(network.port_counters, target) as moved:
        network.inject(lab[1], [frame / bytes(SIZE - len(frame)) for frame in frames])
    return [*(moved[f"rx_queue_{queue}_bytes"] // (SIZE - 4) for queue in (0, 1)),
            moved["rx_rule_dropped"]]


def rule(node, words, location=0):
    return ethtool.setting(node, f"-N flow-type {words} loc {location}", f"-N delete {location}")


@pytest.mark.parametrize("words, matching, others", [
    ("udp4 dst-port 9", V4 / UDP(dport=9), [V4 / TCP(dport=9), V6 / UDP(dport=9), V4 / UDP()]),
    ("tcp6 src-ip 2001:db8:: m ::ffff src-port 7", V6 / TCP(sport=7),
     [IPv6(src="2001:db9::a", dst="::1") / TCP(sport=7), V6 / TCP(dport=7)]),
    ("ip4 dst-ip 203.0.113.2 tos 32 l4proto 1", IP(dst=V4.dst, tos=32) / ICMP(),
     [V4 / ICMP(), IP(dst=V4.dst, tos=32) / UDP()]),
    ("ether proto 0x86dd vlan 0 m 0xf000", Dot1Q(vlan=0) / V6, [V6, Dot1Q(vlan=0) / V4])],
    ids=["udp4", "tcp6", "ip4", "ether"])
def test_a_filter_takes_only_what_matches(lab, node, words, matching, others):
    with rule(node, f"{words} action 1"):
        assert fates(lab, [matching]) == [0, 1, 0]
        assert fates(lab, others) == [len(others), 0, 0]


def test_the_lowest_location_wins_and_a_drop_is_explained(lab, node):
    packets = [V4 / UDP(dport=9), V4 / UDP(dport=10)]
    with rule(node, "udp4 action 1", 200), rule(node, "udp4 dst-port 9 action -1", 7):
        assert fates(lab, packets) == [0, 1, 1]
        assert re.findall(r"Filter: (\d+)", ethtool.run(node, "-n").stdout) == ["7", "200"]
        assert ethtool.run(node, "-L combined 1", check=False).status
        ethtool.run(node, "-N flow-type udp4 dst-port 9 action 0 loc 7")
        assert fates(lab, packets) == [1, 1, 0]
    until(lambda: any("flow rule 7 drops it" in line for line in lab.explanations()))

    ethtool.run(node, "-N flow-type udp4 action -1")
    with ethtool.setting(node, "-K ntuple off", "-K ntuple on"):
        assert ethtool.run(node, "-N flow-type udp4 action -1", check=False).status
    assert fates(lab, packets) == [2, 0, 0]


@pytest.mark.parametrize("words", [
    "udp4 action 2", "udp4 action 0 loc 256", "udp4 context 9", "sctp4 action 0",
    "ip4 l4data 1 action 0", "udp4 user-def 1 action 0", "udp4 vf 0 queue 0"])
def test_what_no_rule_can_do_is_refused(lab, words):
    assert ethtool.run(lab[0], f"-N flow-type {words}", check=False).status
    assert "Total 0 rules" in ethtool.run(lab[0], "-n").stdout


def test_a_context_spreads_its_flows_through_new_rings_and_a_reset(lab, node):
    flows = [V4 / UDP(sport=port, dport=9) for port in range(1000, 1024)]
    with ethtool.known_key(node):
        context = ethtool.run(node, "-X context new").stdout.split()[-1]
    with rule(node, f"udp4 dst-port 9 context {context}"):
        assert fates(lab, flows) == [12, 12, 0]
        assert ethtool.run(node, f"-X context {context} delete", check=False).status

        ethtool.run(node, f"-X context {context} start 1 equal 1")
        with ethtool.setting(node, "-G rx 64", "-G rx 512"):
            assert fates(lab, [*flows, V4 / UDP()]) == [1, len(flows), 0]
            with Card(node).recovering():
                node.fault("fatal")
            network.await_carrier(lab[1], True)
            assert fates(lab, flows[:4]) == [0, 4, 0]
    ethtool.run(node, f"-X context {context} delete")


def test_the_hash_can_leave_out_the_ports_of_one_protocol(lab):
    with ethtool.setting(lab[0], "-L combined 2", "-L combined 1"), \
            ethtool.known_key(lab[0]), \
            ethtool.setting(lab[0], "-N rx-flow-hash udp4 sd", "-N rx-flow-hash udp4 sdfn"):
        assert "L4" not in ethtool.run(lab[0], "-n rx-flow-hash udp4").stdout
        assert 40 in fates(lab, [V4 / UDP(sport=port) for port in range(40)])
        assert fates(lab, [V6 / UDP(sport=port * 1031) for port in range(40)]) == [20, 20, 0]


def test_a_vf_has_filters_and_sizes_of_its_own(lab):
    pod, = pods.create(lab, 1)
    with rule(pod, "udp4 action -1"), network.growth(rmon, pod) as sizes:
        assert fates(lab, [V4 / UDP()], pod) == [0, 0, 1]
        assert fates(lab, [V4 / UDP()]) == [1, 0, 0]
    assert sizes["rx", 1024] == 1
    pods.remove(lab)


def rmon(node):
    group = json.loads(node.run("ethtool -j -S $ROCE_NETDEV --groups rmon").stdout)[0]["rmon"]
    return {"oversize": group["etherStatsOversizePkts"],
            **{(way, each["low"]): each["val"] for way in ("rx", "tx")
               for each in group[f"{way}-pktsNtoM"]}}


def test_rmon_counts_frames_by_size(lab):
    with network.mtu(lab[0], 2000), network.growth(rmon, lab[0]) as ours, \
            network.growth(rmon, lab[1]) as theirs:
        network.inject(lab[1], [Ether(type=0x88b5) / bytes(size - 18)
                                for size in (1023, 1024, 1518, 1519, 3000)])
    assert [ours["rx", low] for low in (512, 1024, 1519)] == [1, 2, 1] and ours["oversize"] == 1
    assert [theirs["tx", low] for low in (512, 1024, 1519)] == [1, 2, 2]


def test_adaptive_coalescing_moves_with_the_traffic(lab):
    def moderation():
        """Return the receive ring's, in whichever bank it is."""
        return sum(ethtool.register(lab[0], REG_MODERATION + 4 * ring) for ring in (0, 10))

    def changes():
        network.ping(lab[1], lab[0].address, "-f", count=300)
        return moderation() != first

    with ethtool.setting(lab[0], "-C adaptive-rx on adaptive-tx on",
                         "-C adaptive-rx off adaptive-tx off"):
        assert ethtool.show(lab[0], "-c")["adaptive-rx"]
        first = moderation()
        assert first
        until(changes)
    assert moderation() == 0
