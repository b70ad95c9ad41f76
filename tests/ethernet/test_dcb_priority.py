# SPDX-License-Identifier: GPL-2.0-only
"""Each way of asking for a priority leads to it: in both ports' counters, and on the wire."""

import contextlib
import json

import pytest
from scapy.contrib.roce import BTH
from scapy.layers.inet import IP
from scapy.layers.l2 import Dot1Q, Ether
from scapy.utils import RawPcapReader

from lib import dcb, network
from lib.cluster import Lab, on
from lib.dcb import DSCP, MAPPED, TOS
from lib.labs import PLAIN
from lib.tools import Tool, perftest, rping
from lib.traffic import exchange

# So many frames that ARP, neighbour discovery and perftest's TCP cannot be taken for them.
MANY = 90


@contextlib.contextmanager
def traffic_by_priority(lab):
    """Yield a dict that gives, after the block, the busy priorities for (node, "rx" or "tx")."""
    busy = {}
    with network.growth(network.port_counters, lab[0]) as first, \
            network.growth(network.port_counters, lab[1]) as second:
        yield busy
    for index, moved in enumerate((first, second)):
        for way in ("rx", "tx"):
            busy[index, way] = [priority for priority in dcb.PRIORITIES
                                if moved[f"{way}_prio{priority}_packets"] >= MANY]


def everywhere(sent, received=None):
    return {(index, way): [priority] for index in (0, 1)
            for way, priority in (("tx", sent), ("rx", sent if received is None else received))}


def send_latency(options, rdma_cm=False):
    """Both sides send, each with its own QP's settings. Only the client is told a ToS."""
    tool = perftest("ib_send_lat", rdma_cm)
    server = tool.server if rdma_cm else f"{tool.server} {options}"
    return Tool(server, f"{tool.client} {options}", tool.done, rdma_cm)


def with_gids(lab, tool, addresses):
    """Run a tool that does not use rdma_cm on the GIDs of other addresses."""
    server, client = (text.replace("$ROCE_GID", str(network.gid_index(node, address)))
                      for text, node, address in zip((tool.server, tool.client), lab.nodes,
                                                     addresses))
    Tool(server, client, tool.done, tool.rdma_cm).run(lab[0], lab[1], addresses[0])


def maybe_vlan(lab, tagged):
    return network.vlan(lab) if tagged else contextlib.nullcontext(
        [node.address for node in lab.nodes])


def egress_map(lab, mapping):
    for node in lab.nodes:
        node.run(f"ip link set {network.VLAN_DEVICE} type vlan egress-qos-map {mapping}")


def ping(node, address, tos=0):
    network.ping(node, address, f"-f -Q {tos}", count=MANY)


def queue_packets(node):
    """Return how many frames each transmit queue has taken."""
    qdiscs = json.loads(node.run("tc -s -j qdisc show dev $ROCE_NETDEV").stdout)
    return {int(qdisc["parent"].split(":")[1]) - 1: qdisc["packets"]
            for qdisc in qdiscs if "parent" in qdisc}


@on(PLAIN)
@pytest.mark.parametrize("tagged", [False, True], ids=["untagged", "vlan"])
@pytest.mark.parametrize("how", ["tos", "default_roce_tos", "traffic_class", "ip"])
def test_a_dscp_gives_its_priority_on_both_sides(lab, how, tagged):
    with dcb.configured(lab.nodes, MAPPED), maybe_vlan(lab, tagged) as addresses, \
            traffic_by_priority(lab) as busy:
        if how == "tos":
            send_latency(f"--tos {TOS}", rdma_cm=True).run(lab[0], lab[1], addresses[0])
        elif how == "default_roce_tos":
            with network.cm_default(lab[1], "tos", TOS):
                rping(size=64, count=MANY).run(lab[0], lab[1], addresses[0])
        elif how == "traffic_class":
            with_gids(lab, send_latency(f"--tclass {TOS}"), addresses)
        else:
            ping(lab[1], addresses[0], TOS)
    assert busy == everywhere(3)


@on(PLAIN)
def test_a_dscp_with_no_rule_gives_priority_0(lab):
    with traffic_by_priority(lab) as busy:
        send_latency(f"--tos {TOS}", rdma_cm=True).run(lab[0], lab[1])
        ping(lab[1], lab[0].address, TOS)
    assert busy == everywhere(0)


@on(PLAIN)
@pytest.mark.parametrize("tagged", [False, True], ids=["untagged", "vlan"])
def test_the_sl_gives_the_priority_and_only_a_tag_carries_it(lab, tagged):
    with maybe_vlan(lab, tagged) as addresses, traffic_by_priority(lab) as busy:
        with_gids(lab, send_latency("--sl 5"), addresses)
    assert busy == everywhere(5, received=5 if tagged else 0)


@on(PLAIN)
def test_rdma_cm_follows_a_vlans_egress_map(lab):
    with network.vlan(lab) as addresses, traffic_by_priority(lab) as busy:
        egress_map(lab, "2:4")      # the kernel makes socket priority 2 of this ToS
        send_latency(f"--tos {TOS}", rdma_cm=True).run(lab[0], lab[1], addresses[0])
    assert busy == everywhere(4)


@on(PLAIN)
@pytest.mark.parametrize("version, entry", [
    (1, "ethtype-prio 0x8915:4"), (2, "dgram-port-prio 4791:4"), (2, "port-prio 4791:4")])
def test_an_entry_for_a_roce_version(lab, version, entry):
    with dcb.configured(lab.nodes, f"app add {entry}"), traffic_by_priority(lab) as busy:
        exchange(lab, addresses=[node.address for node in lab.nodes], version=version,
                 ops="send", mtu=256, sizes=[MANY * 256])
    assert busy == everywhere(4)


@on(PLAIN)
@pytest.mark.parametrize("order, priority", [("dscp pcp", 3), ("pcp dscp", 5), ("pcp", 5), ("", 1)])
def test_the_order_of_trust(lab, order, priority):
    with dcb.configured(lab.nodes, f"{MAPPED} pcp-prio 4nd:5 default-prio 1",
                        f"apptrust set order {order}"), \
            network.vlan(lab) as addresses, traffic_by_priority(lab) as busy:
        egress_map(lab, "0:4 2:4")
        ping(lab[1], addresses[0], TOS)
    assert busy == everywhere(priority)


@on(PLAIN)
def test_the_newest_entry_counts(lab):
    with dcb.configured(lab.nodes, f"app add dscp-prio {DSCP}:5"), network.ipv6(lab) as addresses:
        for line, priority in ((MAPPED, 3), (f"app del dscp-prio {DSCP}:3", 5),
                               (f"app replace dscp-prio {DSCP}:2", 2), ("app flush", 0)):
            for node in lab.nodes:
                node.run(dcb.command(line))
            with traffic_by_priority(lab) as busy:
                ping(lab[1], addresses[0], TOS)
            assert busy == everywhere(priority), line


@on(PLAIN)
def test_a_socket_priority_and_its_class_choose_the_queue(lab):
    with dcb.configured([lab[1]], "ets set prio-tc 5:2"), traffic_by_priority(lab) as busy, \
            network.growth(queue_packets, lab[1]) as queued:
        lab[1].run(["python3", "-Sc", f"""from socket import *
sender = socket(AF_INET, SOCK_DGRAM)
sender.setsockopt(SOL_SOCKET, SO_PRIORITY, 5)
for _ in range({MANY}): sender.sendto(b"", ("{lab[0].address}", 9))"""])
        ping(lab[1], lab[0].address)
    assert busy[1, "tx"] == [0, 5]
    assert (len(queued), queued[2]) == (8, MANY)


@on(PLAIN)
def test_the_entries_outlast_a_move_between_namespaces(lab):
    with dcb.configured([lab[1]], MAPPED):
        entries = dcb.show(lab[1], "app")
        lab[1].run("ip netns add away && ip link set $ROCE_NETDEV netns away && "
                   "ip -n away link set $ROCE_NETDEV netns 1 && ip netns del away && roce-port-up")
        assert dcb.show(lab[1], "app") == entries != {}
        with traffic_by_priority(lab) as busy:
            ping(lab[1], lab[0].address, TOS)
    assert busy[1, "tx"] == [3]


def test_the_marks_on_the_wire(tmp_path):
    path = tmp_path / "marks.pcap"
    with Lab("--pcap", path) as lab, dcb.configured(lab.nodes, MAPPED), \
            network.vlan(lab) as addresses:
        senders = [network.mac(node) for node in lab.nodes]
        with network.cm_default(lab[1], "tos", TOS):
            rping(size=64, count=2).run(lab[0], lab[1])
        with_gids(lab, send_latency(f"--tclass {TOS} --sl 1"), addresses)
        with_gids(lab, send_latency("--sl 5"), addresses)
    with RawPcapReader(str(path)) as reader:
        frames = [Ether(data) for data, _ in reader]
    marks = {(frame.src, frame[IP].tos >> 2, frame[Dot1Q].prio if Dot1Q in frame else None)
             for frame in frames if BTH in frame and frame[BTH].dqpn != 1}
    assert marks == {(sender, dscp, pcp) for sender in senders
                     for dscp, pcp in ((DSCP, None), (DSCP, 3), (0, 5))}
