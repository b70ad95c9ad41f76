# SPDX-License-Identifier: GPL-2.0-only
"""ethtool's settings, each by its effect."""

import contextlib
import ipaddress
import json
import re
import struct
import time

import pytest
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Ether

from lib import ethtool, network
from lib.cluster import on
from lib.ethtool import KEY, known_key
from lib.labs import IOMMU, RXE
from lib.traffic import exchange

DISCARD_PORT = 9
STREAM_PORT = 18700
STREAM_BYTES = 1_000_003
FLOWS = range(40000, 40024)
LANES = {10: 1, 25: 1, 40: 4, 50: 1, 100: 1, 200: 2, 400: 4, 800: 8}
REG_PORT_SPEED, REG_PORT_MTU, REG_RX_MODERATION = 0x104, 0x10c, 0x2400


def datagrams(lab, ports, source=None, destination=None):
    header = Ether(src=network.mac(lab[1]), dst=network.mac(lab[0]))
    ip = IPv6(src=source, dst=destination) if source else IP(src=lab[1].address, dst=lab[0].address)
    return [header / ip / UDP(sport=port, dport=DISCARD_PORT) for port in ports]


def test_the_tools_agree_on_the_versions(lab):
    info = ethtool.fields(lab[0], "-i")
    devices = json.loads(lab[0].run("devlink -j dev info").stdout)["info"]
    device = devices[f"pci/{info['bus-info']}"]
    rdma = json.loads(lab[0].run("rdma -j dev show $ROCE_DEV").stdout)[0]
    assert info["driver"] == device["driver"] == "roce_nic"
    assert re.fullmatch(r"[1-9]\d*\.\d+", info["firmware-version"])
    assert info["firmware-version"] == device["versions"]["running"]["fw"] == rdma["fw"]
    version = ethtool.register(lab[0], 0)
    assert device["versions"]["running"]["fw.mgmt.api"] == f"{version >> 16}.{version & 0xffff}"


def test_the_register_dump_is_live(lab):
    with network.mtu(lab[0], 4321):
        assert ethtool.register(lab[0], REG_PORT_MTU) == 4321


def test_ibv_devinfo_agrees_at_every_speed(lab):
    for gbps, lanes in LANES.items():
        output = lab[0].run(ethtool.command(f"-s autoneg off speed {gbps}000") +
                            " && ethtool $ROCE_NETDEV && ibv_devinfo -v -d $ROCE_DEV").stdout
        assert f"Speed: {gbps}000Mb/s\n\tLanes: {lanes}\n" in output
        assert re.search(rf"Advertised link modes: +{gbps}000baseSR\d?/Full\n\tAdv", output)
        assert "PORT_ACTIVE" in output and "Link detected: yes" in output
        width = int(re.search(r"active_width:\s+(\d+)X", output)[1])
        speed = float(re.search(r"active_speed:\s+([\d.]+) Gbps", output)[1])
        assert (width, width * speed) == (lanes, gbps)
    ethtool.run(lab[0], "-s autoneg on")
    assert len(ethtool.show(lab[0])["advertised-link-modes"]) == len(LANES)


def test_advertising_one_speed_forces_it(lab):
    with ethtool.logged(lab[0], "link up at 800000 Mb/s"), \
            ethtool.setting(lab[0], "-s speed 100000", "-s autoneg on"):
        assert ethtool.register(lab[0], REG_PORT_SPEED) == 100000
        exchange(lab)


@on("--nodes 3 --fabric pfc")
def test_a_speed_that_the_switch_lacks_drops_the_link(lab):
    node = lab[0]
    speed = 25000 if ethtool.show(node)["speed"] == 10000 else 10000
    with contextlib.ExitStack() as forced:
        with ethtool.logged(node, "link down: the other end cannot run at the forced speed"):
            forced.enter_context(
                ethtool.setting(node, f"-s autoneg off speed {speed}", "-s autoneg on"))
        assert ethtool.fields(node)["Link detected"] == "no (Autoneg, No HCD)"
    network.await_port(node, "ACTIVE")
    network.ping(node, lab[1].address)


def test_a_refused_setting_changes_nothing(lab):
    everything = " && ".join(f"ethtool {option} $ROCE_NETDEV"
                             for option in ("", "-g", "-l", "-c", "-x", "--show-fec"))
    before = lab[0].run(everything).stdout
    for line in ("-s autoneg off speed 1000", "-s autoneg off speed 800000 lanes 4",
                 "-s autoneg off duplex half", "-s advertise 10000baseSR/Full off",
                 "--set-fec encoding baser", "--set-fec encoding rs off", "-G rx 63",
                 "-G tx 8193", "-L combined 9", "-C rx-usecs 65536", "-C rx-usecs-irq 1",
                 "-X hfunc xor", "-N rx-flow-hash udp4 sdv"):
        assert ethtool.run(lab[0], line, check=False).status, line
    assert lab[0].run(everything).stdout == before
    network.ping(lab[0], lab[1].address)


def self_test(node, mode="offline"):
    """Return the tests that fail."""
    done = ethtool.run(node, f"-t {mode}", check=False)
    results = re.findall(r"^(\w+) test.*\t (\d+)$", done.stdout, re.MULTILINE)
    failed = [name for name, result in results if result != "0"]
    assert len(results) == 4 and bool(done.status) == bool(failed), done
    return failed


@on(IOMMU)
def test_the_self_test(lab):
    node = lab[0]
    assert self_test(node) == []
    node.fault("link", "down")
    network.await_port(node, "DOWN")
    assert self_test(node) == ["Link"]
    node.fault("link", "up")
    with network.changed(node, "ip link set $ROCE_NETDEV down", "roce-port-up"):
        assert self_test(node) == ["Link", "Interrupt", "Loopback"]
        assert self_test(node, "online") == ["Link", "Interrupt"]
    network.await_port(lab[1], "ACTIVE")
    network.ping(node, lab[1].address)


def toeplitz(key, data):
    window = int.from_bytes(key, "big")
    bits, result = int.from_bytes(data, "big"), 0
    for bit in range(8 * len(data)):
        if bits >> (8 * len(data) - 1 - bit) & 1:
            result ^= window >> (8 * len(key) - 32 - bit) & 0xffffffff
    return result


def flow_hash(frame):
    ip = frame.payload
    return toeplitz(KEY, ipaddress.ip_address(ip.src).packed + ipaddress.ip_address(ip.dst).packed
                    + struct.pack("!HH", ip.sport, ip.dport))


def queues_of(lab, frames):
    """Return how many of some frames each receive queue took. Their size tells them from others."""
    size = 4000
    with network.growth(network.port_counters, lab[0]) as moved:
        for first in range(0, len(frames), 8):
            network.inject(lab[1], [frame / bytes(size - len(frame))
                                    for frame in frames[first:first + 8]])
    return [moved[f"rx_queue_{queue}_bytes"] // size for queue in (0, 1)]


@on(IOMMU)
def test_rss_follows_the_key_and_the_table(lab):
    frames = datagrams(lab, FLOWS[:16]) + datagrams(lab, FLOWS[16:], "2001:db8::2", "2001:db8::1")
    assert "L4 bytes 2 & 3" in ethtool.run(lab[0], "-n rx-flow-hash udp4").stdout
    with known_key(lab[0]):
        for table in ("default", "weight 1 3"):
            with ethtool.setting(lab[0], f"-X {table}", "-X default"):
                entries = ethtool.show(lab[0], "-x")["rss-indirection-table"]
                expected = [entries[flow_hash(frame) % len(entries)] for frame in frames]
                assert set(expected) == {0, 1}
                assert queues_of(lab, frames) == [expected.count(0), expected.count(1)]
    with ethtool.setting(lab[0], "-L combined 1", "-L combined 2"):
        assert queues_of(lab, frames[:8]) == [8, 0]


def test_the_stack_gets_the_hash(lab):
    frame, = datagrams(lab, FLOWS[:1])
    # A classic BPF program, which accepts a frame only if its skb->hash is the expected one.
    program = f"4,32 0 0 {0xfffff000 + 32},21 0 1 {flow_hash(frame)},6 0 0 4294967295,6 0 0 0"
    qdisc = "dev $ROCE_NETDEV clsact"
    with known_key(lab[0]), network.changed(
            lab[0], f"tc qdisc add {qdisc} && tc filter add dev $ROCE_NETDEV ingress "
            f"bpf bytecode '{program}' action pass", f"tc qdisc del {qdisc}"):
        network.inject(lab[1], [frame] * 3)
        with ethtool.setting(lab[0], "-K rxhash off", "-K rxhash on"):
            network.inject(lab[1], [frame] * 5)
        assert " 3 pkt" in lab[0].run("tc -s filter show dev $ROCE_NETDEV ingress").stdout


@on(IOMMU)
def test_flows_leave_by_every_channel(lab):
    with network.growth(network.port_counters, lab[0]) as moved:
        lab[0].run(["bash", "-c", "for flow in {1..64}; do "
                    f"printf %1000s >/dev/udp/{lab[1].address}/{DISCARD_PORT}; done"])
        network.ping(lab[0], lab[1].address)
    assert moved["tx_queue_0_bytes"] > 1000 and moved["tx_queue_8_bytes"] > 1000


@on(IOMMU)
def test_rings_and_channels_change_under_traffic(lab):
    flood = lab[0].start(f"ping -f -s 20000 {lab[1].address}")
    with network.growth(network.port_counters, lab[0]) as moved:
        for line in ("-G rx 64 tx 64", "-L combined 1", "-G rx 1000 tx 100", "-L combined 2"):
            ethtool.run(lab[0], line)
            network.ping(lab[1], lab[0].address)
    assert flood.running and moved["link_down_events_phy"] == 0
    flood.kill()
    rings = ethtool.show(lab[0], "-g")
    assert (rings["rx"], rings["tx"]) == (1024, 128)
    ethtool.run(lab[0], "-G rx 512 tx 512")


def test_a_small_ring_overflows_where_a_large_one_does_not(lab):
    def dropped():
        with network.growth(network.port_counters, lab[0]) as moved:
            lab[0].fault("receiver", "stall")
            lab[1].run(["roce-inject", lab[1].env("ROCE_NETDEV"), *[frame] * 200])
            lab[0].fault("receiver", "resume")
            network.ping(lab[1], lab[0].address)
        return moved["eth_rx_no_buffer"]

    frame = bytes(datagrams(lab, FLOWS[:1])[0]).hex()
    assert dropped() == 0
    # The interrupt is held back, so that the driver does not refill the ring meanwhile.
    with ethtool.setting(lab[0], "-C rx-usecs 65535", "-C rx-usecs 0"), \
            ethtool.setting(lab[0], "-G rx 64", "-G rx 512"):
        assert dropped() > 0


@pytest.mark.parametrize("nth", [1, 9])
def test_a_change_that_fails_leaves_the_old_rings_working(lab, nth):
    lab[0].fault("commands", "refuse", f"nth={nth}", "count=1")
    assert "Cannot allocate memory" in ethtool.run(lab[0], "-G rx 64", check=False).stderr
    assert ethtool.show(lab[0], "-g")["rx"] == 512
    network.ping(lab[0], lab[1].address)


def interrupts(node):
    line = node.run("grep $ROCE_NETDEV-0 /proc/interrupts").stdout
    return {"count": int(line.split()[1])}


def test_coalescing_lowers_the_interrupt_count(lab):
    def flood():
        """Return the interrupts taken, and how many two rings can raise if each waits 50 ms."""
        start = time.monotonic()
        with network.growth(interrupts, lab[0]) as moved:
            network.ping(lab[1], lab[0].address, "-f", count=150)
        return moved["count"], 2 * (1 + (time.monotonic() - start) / 0.05)

    plain, _ = flood()
    with ethtool.setting(lab[0], "-C rx-usecs 50000 tx-usecs 50000", "-C rx-usecs 0 tx-usecs 0"):
        held, most = flood()
    assert held < plain and held <= most


def stream(lab, address):
    """Send random bytes over TCP from node 0 to node 1, and check them there."""
    receiver = lab[1].start(["python3", "-S", "-c", f"""if True:
        import _socket, os
        listener = _socket.socket(_socket.AF_INET6)
        listener.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEADDR, 1)
        listener.bind(("::", {STREAM_PORT}))
        listener.listen()
        os.dup2(listener._accept()[0], 0)
        os.execlp("md5sum", "md5sum")"""])
    lab[1].wait_for_tcp(STREAM_PORT)
    sent = lab[0].run(["bash", "-c", f"""head -c {STREAM_BYTES} /dev/urandom >/tmp/stream &&
        cat /tmp/stream >/dev/tcp/{address}/{STREAM_PORT} &&
        md5sum </tmp/stream && rm /tmp/stream"""])
    assert receiver.wait().stdout == sent.stdout


def segmented(lab, address):
    """Return how many packets of a stream the NIC cut up."""
    with network.growth(network.port_counters, lab[0]) as moved:
        stream(lab, address)
    assert moved["eth_bad_descriptor"] == 0
    return sum(count for name, count in moved.items() if name.endswith("_tso_packets"))


@on(RXE)
def test_segmented_data_arrives_intact(lab):
    checksum_errors = "nstat -asz TcpInCsumErrors"
    before = lab[1].run(checksum_errors).stdout
    assert segmented(lab, lab[1].address)
    with network.ipv6(lab) as addresses:
        assert segmented(lab, addresses[1])
    with network.vlan(lab) as addresses:
        assert segmented(lab, addresses[1])
        with ethtool.setting(lab[0], "-K txvlan off", "-K txvlan on"):
            assert segmented(lab, addresses[1])
    with ethtool.setting(lab[0], "-K tso off", "-K tso on"):
        assert not segmented(lab, lab[1].address)
    assert lab[1].run(checksum_errors).stdout == before


@on(IOMMU)
def test_settings_and_statistics_outlast_a_reset(lab):
    node = lab[0]
    frames = datagrams(lab, FLOWS[:8])
    with ethtool.setting(node, "-s autoneg off speed 200000", "-s autoneg on"), \
            ethtool.setting(node, "-X weight 0 1", "-X default"), \
            ethtool.setting(node, "-C rx-usecs 7", "-C rx-usecs 0"):
        network.ping(node, lab[1].address)
        with network.growth(network.port_counters, node) as moved:
            with ethtool.logged(node, "device restarted"):
                node.fault("fatal")
            node.run("roce-port-up")
        assert min(moved.values()) >= 0
        network.await_port(lab[1], "ACTIVE")
        assert ethtool.register(node, REG_PORT_SPEED) == 200000
        assert ethtool.register(node, REG_RX_MODERATION) == 7
        assert queues_of(lab, frames) == [0, 8]
    exchange(lab)


@on(IOMMU)
def test_a_detached_port_refuses_changes_and_comes_back(lab):
    node, device = lab[0], "/sys/class/net/$ROCE_NETDEV"
    sent = f"cat {device}/statistics/tx_packets"
    before = int(node.run(sent).stdout)
    with ethtool.logged(node, "device left halted"):
        node.fault("commands", "refuse", "count=1000")
        node.fault("fatal")
    for line in (*map(ethtool.command, ("-t", "-m", "-G rx 64", "-s autoneg off speed 10000")),
                 f"cat {device}/device/hwmon/*/temp1_input", "ip link set $ROCE_NETDEV mtu 1500",
                 "ip link set $ROCE_NETDEV down && ip link set $ROCE_NETDEV up"):
        assert "No such device" in node.run(line, check=False).stderr, line
    assert node.run("dcb pfc set dev $ROCE_NETDEV prio-pfc 3:on", check=False).status
    assert int(node.run(sent).stdout) >= before > 0

    node.fault("clear")
    node.run(f"devlink health recover pci/$(basename $(readlink {device}/device)) reporter device")
    node.run("roce-port-up")
    network.await_port(lab[1], "ACTIVE")
    exchange(lab)
