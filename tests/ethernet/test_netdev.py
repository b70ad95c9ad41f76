# SPDX-License-Identifier: GPL-2.0-only
"""The Ethernet side of the port. The peer is virtio-net, which checks everything in software."""

import contextlib
import json

import pytest
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Dot1Q, Ether

from lib import network
from lib.cluster import on
from lib.labs import NETDEV, PLAIN, RXE
from lib.network import await_port
from lib.tools import IPERF_PORT
from lib.traffic import exchange

EXPERIMENTAL_ETHERTYPE = 0x88b5
DISCARD_PORT = 9
STRANGER = "02:00:00:00:00:99"
GROUP = "01:00:5e:01:02:03"
# So many that the peer's own few multicasts cannot be taken for them.
BURST = 40


def ip_counters(node):
    return json.loads(node.run("nstat -aszj").stdout)["kernel"]


@contextlib.contextmanager
def offloads(node, names, state):
    """Set offloads, which must be on by default."""
    listing = node.run("ethtool -k $ROCE_NETDEV").stdout
    assert all(f"{name}: on\n" in listing for name in names), listing

    def setting(value):
        return "ethtool -K $ROCE_NETDEV " + " ".join(f"{name} {value}" for name in names)

    with network.changed(node, setting(state), setting("on")):
        yield


def ping(node, address, size=56):
    network.ping(node, address, f"-A -M do -s {size}", count=3)


def tcp_both_ways(lab, address):
    for direction in ("", "-R"):
        server = lab[0].start(f"iperf3 -s -1 -p {IPERF_PORT}")
        lab[0].wait_for_tcp(IPERF_PORT)
        lab[1].run(f"iperf3 -c {address} -p {IPERF_PORT} -n 2M -l 30001 {direction}")
        server.wait()


def is_filtered(lab, destination, vlan=None):
    """Return whether node 0's NIC keeps such frames from its driver."""
    frame = Ether(src=network.mac(lab[1]), dst=destination)
    frame = frame / Dot1Q(vlan=vlan) if vlan else frame
    frame.lastlayer().type = EXPERIMENTAL_ETHERTYPE
    with network.growth(network.port_counters, lab[0]) as moved:
        network.inject(lab[1], [frame / bytes(50)] * BURST)
    assert moved["rx_frames"] >= BURST
    return moved["rx_filtered"] >= BURST


def link_flag(node, flag):
    setting = f"ip link set $ROCE_NETDEV {flag}"
    return network.changed(node, f"{setting} on", f"{setting} off")


@on(RXE)
@pytest.mark.parametrize("state", ["on", "off"])
def test_checksums_are_right(lab, state):
    with offloads(lab[0], ["rx-checksumming", "tx-checksumming"], state), \
            network.ipv6(lab) as addresses, \
            network.growth(ip_counters, lab[0]) as ours, \
            network.growth(ip_counters, lab[1]) as theirs:
        tcp_both_ways(lab, lab[0].address)
        tcp_both_ways(lab, addresses[0])
        for address in (lab[1].address, addresses[1]):
            lab[0].run(["bash", "-c", f"printf odd >/dev/udp/{address}/{DISCARD_PORT}"])
            ping(lab[0], address)
    assert theirs["UdpNoPorts"] == theirs["Udp6NoPorts"] == 1
    assert ours["TcpInCsumErrors"] == theirs["TcpInCsumErrors"] == 0


@on(RXE)
def test_a_wrong_checksum_is_not_passed_as_right(lab):
    good = bytes(Ether(src=network.mac(lab[1]), dst=network.mac(lab[0]))
                 / IP(src=lab[1].address, dst=lab[0].address)
                 / UDP(sport=DISCARD_PORT, dport=DISCARD_PORT) / bytes(range(201)))
    with network.growth(ip_counters, lab[0]) as moved:
        network.inject(lab[1], [good, good[:-1] + b"!"])
    assert (moved["UdpNoPorts"], moved["UdpInCsumErrors"]) == (1, 1)


@on(RXE)
@pytest.mark.parametrize("state", ["on", "off"])
def test_tagged_traffic(lab, state):
    with offloads(lab[0], ["rx-vlan-offload", "tx-vlan-offload"], state), \
            network.vlan(lab) as addresses:
        ping(lab[0], addresses[1], size=network.MTU - 28)
        tcp_both_ways(lab, addresses[0])


@on(RXE)
def test_the_vlan_filter(lab):
    own = network.mac(lab[0])
    with network.vlan(lab):
        assert not is_filtered(lab, own, vlan=network.VLAN_ID)
        assert is_filtered(lab, own, vlan=network.VLAN_ID + 1)
    assert is_filtered(lab, own, vlan=network.VLAN_ID)


@on(RXE)
def test_the_unicast_filter(lab):
    assert is_filtered(lab, STRANGER)
    with link_flag(lab[0], "promisc"):
        assert not is_filtered(lab, STRANGER)
    assert is_filtered(lab, STRANGER)


@on(RXE)
def test_the_multicast_filter(lab):
    membership = f"{GROUP} dev $ROCE_NETDEV"
    with network.changed(lab[0], f"ip maddress add {membership}", f"ip maddress del {membership}"):
        assert not is_filtered(lab, GROUP)
    assert is_filtered(lab, GROUP)
    with link_flag(lab[0], "allmulticast"):
        assert not is_filtered(lab, GROUP)
        assert is_filtered(lab, STRANGER)


@on(RXE)
def test_a_macvlan_gets_a_filter_of_its_own(lab):
    with network.changed(lab[0], f"""
            ip netns add tenant
            ip link add link $ROCE_NETDEV name child address {STRANGER} netns tenant type macvlan
            ip -n tenant address add 192.0.2.99/24 dev child
            ip -n tenant link set child up""", "ip -n tenant link del child; ip netns del tenant"):
        ping(lab[1], "192.0.2.99")
        assert is_filtered(lab, "02:00:00:00:00:98")
    assert is_filtered(lab, STRANGER)


@on(RXE)
def test_more_addresses_than_filters(lab):
    addresses = [f"02:00:00:00:{n >> 8:02x}:{n & 255:02x}" for n in range(256, 600)]

    def batch(verb):
        lines = "\n".join(f"fdb {verb} {address} dev $ROCE_NETDEV self" for address in addresses)
        return f"bridge -batch - <<END\n{lines}\nEND"

    with network.changed(lab[0], batch("add"), batch("del")):
        assert not is_filtered(lab, addresses[0])
        assert not is_filtered(lab, addresses[-1])
    assert is_filtered(lab, addresses[0])


@on(PLAIN, RXE, NETDEV)
def test_jumbo_frames(lab):
    with network.mtu(lab[0], 9000), network.mtu(lab[1], 9000):
        ping(lab[0], lab[1].address, size=9000 - 28)
        tcp_both_ways(lab, lab[0].address)


@on(RXE)
def test_a_frame_above_the_mtu_is_dropped_and_counted(lab):
    header = Ether(src=network.mac(lab[1]), dst=network.mac(lab[0]), type=EXPERIMENTAL_ETHERTYPE)
    with network.mtu(lab[0], 1500), network.growth(network.port_counters, lab[0]) as moved:
        network.inject(lab[1], [header / bytes(1500), header / bytes(1600)])
    assert moved["rx_bad_length"] == 1


@on(NETDEV)
def test_the_carrier_follows_the_link(lab):
    for up in (False, True):
        lab[0].qmp("set_link", name="nic", up=up)
        network.await_carrier(lab[0], up)
        await_port(lab[0], "ACTIVE" if up else "DOWN")
    await_port(lab[1], "ACTIVE")
    exchange(lab)


def test_down_and_up_again(lab):
    lab[0].run("ip link set $ROCE_NETDEV down")
    await_port(lab[0], "DOWN")
    lab[0].run("roce-port-up")
    exchange(lab)
