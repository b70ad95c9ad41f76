# SPDX-License-Identifier: GPL-2.0-only
"""Where a fabric file puts each interface, and its addresses. None of this needs a guest."""

import contextlib
import json
import re
import socket
import struct
import subprocess
import tomllib

import pytest

from lib.cluster import tshark
from roce_lab.artifacts import builds
from roce_lab.base.report import UsageError
from roce_lab.fabric import addresses, commands, document, guests, live, plan, topology
from roce_lab.host import cache, trees

SECONDS = 60
LEAVES = 'link = {from = "a", to = "b"}\n[[switch]]\nname = ["a", "b"]\nhosts = "all"\n'
ROUTED = f"routed = true\n{LEAVES}"


def read(text, hosts=4, interfaces=1):
    top = document.Table("", tomllib.loads(text))
    fabric = topology.read(top, topology.LIVE, hosts, interfaces)
    top.finish()
    return fabric


def switches_of(fabric):
    return [" ".join(each.port.switch for each in host) for host in fabric.hosts]


@pytest.mark.parametrize("name, nodes, interfaces, expected", [
    ("lossless", 2, 2, ["switch0 switch0"] * 2),
    ("routed", 3, 2, ["leaf0 leaf0", "leaf0 leaf0", "leaf1 leaf1"]),
    ("rail", 2, 3, ["rail0 rail1 rail2"] * 2),
    ("dual-tor", 3, 4, ["tor0 tor1 tor0 tor1"] * 3),
])
def test_a_preset_fits_the_lab(name, nodes, interfaces, expected):
    assert switches_of(live.load(name, nodes, interfaces)) == expected


def test_any_interface_can_go_to_any_switch():
    fabric = read("""switch = [
        {name = "a", hosts = 0, interfaces = 0}, {name = "a", hosts = 1, interfaces = 1},
        {name = ["a", "b"], hosts = 2, interfaces = [1, 0]},
        {name = "b", hosts = 0, interfaces = 1}, {name = "b", hosts = 1, interfaces = 0}]
        nic = {hosts = "1-2", interfaces = 1, rate = "10G", tos = 8}
        port = {interfaces = 0, lag = 1}""", interfaces=2)
    assert switches_of(fabric) == ["a b", "b a", "b a"]
    assert fabric.hosts[2][1].port == topology.Port("a", 2)
    assert [(each.host, each.number) for each in fabric.interfaces
            if each.nic and each.line.rate == 10**10] == [(1, 1), (2, 1)]
    assert "speed=10000" in live.line_properties(fabric, 1, 1)
    assert plan.write(fabric, 1, 1).lines[-2:] == ["set a 0 lag=1", "set b 1-2 lag=1"]


@pytest.mark.parametrize("name", [None, "lossless", "dual-tor", "rail"])
def test_interfaces_have_their_usual_addresses(name):
    fabric = name and live.load(name, 32, 16)
    assert [str(live.address(fabric, *each)) for each in ((0, 0), (1, 1), (31, 15))] == [
        "192.0.2.1/24", "198.18.1.2/24", "198.18.15.32/24"]
    assert len({addresses.mac(node, each) for node in range(32) for each in range(16)}) == 512


@pytest.mark.parametrize("keys, expected", [
    ("", "10.1.1.4/24 fd00:0:1:1::4/64 10.1.1.254/24 fd00:0:1:1::fffe/64"),
    ('subnet = "172.16.0.0/28"', "172.16.0.52/28 fd00:0:1:1::4/64 172.16.0.62/28"),
    ('subnet6 = "2001:db8::/64"', "10.1.1.4/24 2001:db8:0:3::4/64"),
    ('subnet = "172.16.0.0/28"\n[[switch]]\nname = "b"\nsubnet = "10.8.0.0/16"', "10.9.0.4/16"),
])
def test_each_switch_has_a_subnet_for_each_interface(keys, expected):
    subnets = read(ROUTED + keys, interfaces=2).hosts[3][1].subnets
    found = [*vars(subnets.of_host(3)).values(), *vars(subnets.gateway()).values()]
    assert " ".join(map(str, found)).startswith(expected)


def test_subnets_grow_with_the_hosts():
    fabric = topology.read(document.Table("", tomllib.loads(f"hosts = 2048\ninterfaces = 2\n"
                                                            f"{ROUTED}")), topology.SIMULATED)
    assert str(live.address(fabric, 2047, 1)) == "10.1.24.0/20"


@pytest.mark.parametrize("text, message", [
    ("interfaces = 3", "interfaces: is 3, but the lab's nodes have 2"),
    ("interfaces = 17", "interfaces: 17 is not a whole number from 1 to 16"),
    ("switch.interfaces = 2", "switch.interfaces: there is no interface 2; each host has 2"),
    ("switch.interfaces = 0", "interface 1 of host 0 is on no switch"),
    (LEAVES + '[[switch]]\nname = "b"\ninterfaces = 1', "interface 1 of host 0 is on a already"),
    ("port = {interfaces = 2}", "port.interfaces: .* from 0 to 1"),
    ('switch = [{name = "a", interfaces = "all"}, {name = "b"}]', "no path joins b to a"),
    (LEAVES + 'subnet = "10.0.0.0/24"', "subnet: needs routed = true"),
    (ROUTED + 'subnet = "10.0.0.1/24"', "subnet: .* its hosts' bits zero"),
    (ROUTED + 'subnet = "fd00::/64"', 'subnet: .* such as "10.1.0.0/24"'),
    (ROUTED + "subnet = 10", "subnet: 10 is not a subnet"),
    (ROUTED + 'subnet6 = "fe80::/64"', "subnet6: .* that can be routed"),
    (ROUTED + 'subnet = "126.255.255.0/24"', "subnet: .* reach 127.0.0.0/24"),
    (ROUTED + 'subnet = "10.0.0.0/30"', "subnet: 10.0.0.0/30 is too small for host 1"),
    (ROUTED + 'subnet = "198.19.0.0/16"', "overlaps 198.19.255.0/24 of the switches"),
    (ROUTED + '[[switch]]\nname = "a"\nsubnet = "10.1.0.0/16"',
     r"switch\[2\].subnet: 10.1.0.0/16 of a overlaps 10.1.0.0/24 of b"),
    (ROUTED + '[[switch]]\nname = "c"\nsubnet = "10.9.0.0/24"', "these switches have none"),
])
def test_a_mistake_is_named(text, message):
    with pytest.raises(UsageError, match=message):
        read(text, interfaces=2)


def test_a_guest_gets_its_routes_and_keeps_arp_to_each_interface():
    script = guests.script_of(read(ROUTED, interfaces=2), 3, 1, has_dcb=True).decode()
    assert re.findall(r"default via (\S+) .* metric (\d+)", script) == [
        ("10.1.1.254", "101"), ("fd00:0:1:1::fffe", "101")]
    assert "replace fd00:0:1:1::4/64 " in script and "arp_ignore" in script
    assert guests.script_of(read(LEAVES), 3, 0, has_dcb=True) is None


def test_the_manuals_files_are_taken():
    page = (cache.CHECKOUT / "Documentation/topologies.rst").read_text()
    files = re.findall(r"(?m)^   format = 1\n((?:   .*\n|\n)+)", page)
    assert len(files) == 2
    for text, interfaces in zip(files, (1, 2)):
        live.checked_plan(read(text, interfaces=interfaces), 1)


@contextlib.contextmanager
def running(folder, program, ends, *words):
    """Yield a connection to each end of a relay that captures."""
    with contextlib.ExitStack() as stack:
        relay = stack.enter_context(subprocess.Popen(
            [*trees.on_host(program), "--pcap", "pcap", "--control", "control", *words,
             *(f"stream:{end}" for end in range(ends))], cwd=folder, stdout=subprocess.PIPE))
        stack.callback(relay.terminate)
        assert relay.stdout.readline() == b"ready\n"
        connections = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(ends)]
        for end, connection in enumerate(connections):
            connection.settimeout(SECONDS)
            connection.connect(str(folder / str(end)))
        yield connections


def cross(source, sink, to):
    frame = bytes.fromhex(to.replace(":", "") + "020000000001 88b5").ljust(61, b"\1")
    source.sendall(message := struct.pack("!I", len(frame)) + frame)
    with sink.makefile("rb") as stream:
        assert stream.read(len(message)) == message


def test_a_wire_joins_like_interfaces_and_its_capture_names_them(tmp_path):
    with running(tmp_path, builds.wire(), 4) as ends:
        cross(ends[1], ends[3], addresses.mac(1, 1))
        cross(ends[2], ends[0], addresses.mac(0, 0))
    assert tshark(tmp_path / "pcap", "-Tfields", "-eframe.interface_name", "-eframe.len"
                  ).split() == ["node1:1", "61", "node0:0", "61"]


def test_running_switches_name_each_interface_and_lose_their_cables(tmp_path):
    def switch(line):
        return commands.run(live.Switches(fabric, tmp_path / "control"), "switch", line.split())

    def down():
        return [f"{each['name']} {port['peer']}"
                for each in json.loads(switch("show --json"))["switches"]
                for port in each["ports"] if not port["up"]]

    text = f"{ROUTED}dcbx = false\n"
    fabric = read(text, hosts=2, interfaces=2)
    (tmp_path / "plan").write_text(live.checked_plan(fabric, 1))
    with running(tmp_path, builds.fabric(), 4, "plan") as ends:
        cross(ends[0], ends[1], addresses.mac(0, 1))
        switch("set hosts=1 interfaces=1 link=down mtu=1500")
        assert "b node1:1" in down()
        switch("set switch=a link=down")
        assert {"a node0:0", "a node0:1", "a b", "b a"} <= set(down())
        switch("set switch=a link=up")
        switch("set hosts=0 lag=1")
        assert [each for each in down() if "node1" not in each] == []
        shown, settings = switch("show"), switch("show --settings")
    assert re.search(r"(?m)^ +1 +node0:1 .* static LAG 0-1$", shown)
    assert "addresses: 10.0.0.254/24 10.0.1.254/24 fd00::fffe/64 fd00:0:0:1::fffe/64\n" in shown
    lines = plan.write(read(text + settings, hosts=2, interfaces=2), 1, 1).lines
    assert {"set a 0-1 lag=1", "set b 1 mtu=1500", "set b 0,2 mtu=9000"} <= set(lines)
    assert tshark(tmp_path / "pcap", "-Tfields", "-eframe.interface_name") == "node0:1\n"
