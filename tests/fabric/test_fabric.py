# SPDX-License-Identifier: GPL-2.0-only
"""Guests on switches: priorities, routers, several switches, many nodes, and roce-switch."""

import contextlib
import itertools
import json
import re
import signal
import struct
import tomllib

import pytest

from lib import dcb, moving, network, switches, traffic
from lib.cluster import on
from lib.labs import LOSSLESS
from lib.switches import DATA, TOS, Incast, Snapshot, switch, writes
from lib.tools import LISTEN_FIRST, TCP_PORT, Tool, rping
from lib.traffic import KIB, exchange
from lib.waiting import until
from roce_lab.guests import wiring

LEAF_SPINE = "--fabric examples/fabrics/leaf-spine.toml"
THREE = "--nic roce_nic,roce_nic,rxe"
MESSAGES = 20
PACKETS = MESSAGES * 16     # of perftest's 64 KiB


def perftest(flags, rdma_cm):
    start = f"{LISTEN_FIRST} ib_write_bw -R" if rdma_cm else "ib_write_bw -x $ROCE_GID"
    command = f"{start} -d $ROCE_DEV -F -n {MESSAGES} {flags}"
    return Tool(command, command, rf"^ *65536 +{MESSAGES} ", rdma_cm)


@on(LOSSLESS)
@pytest.mark.parametrize("flags, rdma_cm, priority", [
    (f"--tclass {TOS}", False, DATA), ("", False, 0), ("", True, DATA), ("--tos 192", True, 6),
], ids=["traffic class", "unmarked", "rdma_cm's default", "rdma_cm's option"])
def test_the_tos_chooses_the_priority(lab, flags, rdma_cm, priority):
    # LISTEN_FIRST meets at the barrier, which needs every node.
    lab[2].start("while roce-barrier; do :; done")
    switch(lab, "clear")
    with network.growth(network.port_counters, lab[1]) as sent:
        perftest(flags, rdma_cm).run(lab[0], lab[1])
    seen = Snapshot(lab)
    assert [each for each in range(8) if sent[f"tx_prio{each}_bytes"] > 65536] == [priority]
    assert [each for each in range(8)
            if seen.total("rx_bytes", each, peer="node1") > 65536] == [priority]


@on(LOSSLESS)
def test_a_pause_stops_only_its_priority(lab):
    """node0 stalls, so the switch pauses node1, whose marked traffic to node2 must wait too."""
    switch(lab, "clear")
    congestion = writes(lab[0], lab[1], f"--run_infinitely --tclass {TOS}", TCP_PORT + 1)
    switches.wait_for(lab, lambda seen: seen.total("tx_frames", DATA) > PACKETS, congestion)
    lab.cluster.slots[0].inject(["receiver", "stall"])
    switches.wait_for(lab, lambda seen: seen.total("rx_pauses", DATA, peer="node0") and
                      seen.total("ingress_bytes", DATA, peer="node1") > 200 * KIB and
                      seen.total("tx_pauses", DATA, peer="node1") > 2, congestion)

    marked = writes(lab[2], lab[1], f"-n {10 * MESSAGES} --tclass {TOS}", TCP_PORT + 2)
    marked[1].wait_for_output("#bytes")
    perftest("", False).run(lab[2], lab[1])
    seen = Snapshot(lab)
    assert seen.total("tx_frames", DATA, peer="node2") < PACKETS
    assert seen.total("tx_frames", 0, peer="node2") >= PACKETS
    assert seen.priorities_with("tx_pauses") == {DATA}

    lab.cluster.slots[0].inject(["receiver", "resume"])
    for process in marked:
        process.wait()
    for process in reversed(congestion):
        process.kill()
    switches.drained(lab)


@on(LOSSLESS)
def test_roce_port_up_sets_a_replugged_nic_up_again(lab):
    def settings():
        cm = "/sys/kernel/config/rdma_cm/$ROCE_DEV"
        return lab[2].run(f"""
            dcb pfc show dev $ROCE_NETDEV prio-pfc; dcb -N app show dev $ROCE_NETDEV dscp-prio
            mkdir {cm}; cat {cm}/ports/1/default_roce_tos; rmdir {cm}""").stdout

    before = settings()
    assert "2:off 3:on 4:off" in before and "26:3 48:6" in before and before.endswith("\n104\n")
    lab[2].run("rmmod roce_nic && insmod $ROCE_MODULE")
    assert "3:on" not in lab[2].run("dcb pfc show dev $ROCE_NETDEV").stdout
    for _ in range(2):
        assert lab[2].run("roce-port-up").stdout.startswith("export ")
        assert settings() == before


@contextlib.contextmanager
def subnet(lab, node, prefix):
    """Put a node, as host 2, and node0, as its router, on a VLAN of their own."""
    device = f"vlan{node}0"
    with contextlib.ExitStack() as stack:
        for index, host in ((0, 1), (node, 2)):
            stack.enter_context(network.changed(
                lab[index], f"ip link add link $ROCE_NETDEV name {device} up type vlan id {node}0 "
                f"&& ip address add {prefix}.{host}/24 dev {device}", f"ip link del {device}"))
        lab[node].run(f"ip route add default via {prefix}.1")
        stack.enter_context(switches.changed(lab, f"hosts={node} vlans=0,{node}0", "vlans=all"))
        yield f"{prefix}.2"


@on(LOSSLESS)
def test_v2_crosses_a_router_and_v1_does_not(lab):
    def pingpong(version, server, address):
        def command(node, own):
            return f"ibv_rc_pingpong -e -c -n 20 -g {network.gid_index(node, own, version)}"

        listener = server.start(command(server, address))
        server.wait_for_tcp(TCP_PORT)
        result = lab[1].run(f"{command(lab[1], near)} {server.address}", check=False)
        listener.kill()
        return result.stdout + result.stderr

    def forwarded(node):
        return {"packets": json.loads(node.run("nstat -jasz IpForwDatagrams").stdout)
                ["kernel"]["IpForwDatagrams"]}

    forwarding = "sysctl net.ipv4.ip_forward="
    with (subnet(lab, 1, "198.51.100") as near, subnet(lab, 2, "203.0.113") as far,
          network.changed(lab[0], forwarding + "1", forwarding + "0")):
        with network.growth(forwarded, lab[0]) as routed:
            rping(count=10).run(lab[2], lab[1], far)
        assert routed["packets"] >= 4 * 10
        assert "20 iters in" in pingpong(1, lab[0], "198.51.100.1")
        # The time scale would stretch the retries to a minute.
        with (network.growth(forwarded, lab[0]) as routed,
              dcb.nic_property(lab[1], "time-scale", 1)):
            assert "retry counter exceeded" in pingpong(1, lab[2], far)
        assert routed["packets"] == 0


@on(LOSSLESS)
def test_roce_switch_shows_what_it_has_set(lab):
    def port(node):
        shown = json.loads(lab[1].run("roce-switch show --json").stdout)
        return shown["switches"][0]["ports"][node]["settings"]

    before = [port(0), port(1)]
    lab[1].run("roce-switch set hosts=0 pfc=3,4 xoff.4=100 KB ecn_pmax.4=25% watchdog_detect=1s")
    assert [port(0), port(1)] == [
        {**before[0], "pfc": [3, 4], "watchdog_detect_us": 10**6,
         "xoff": [*before[0]["xoff"][:4], 100_000, *before[0]["xoff"][5:]],
         "ecn_pmax": [*before[0]["ecn_pmax"][:4], 0.25, *before[0]["ecn_pmax"][5:]]}, before[1]]
    table = lab[1].run("roce-switch show").stdout
    assert re.findall(r"(?m)^ +\d +(node[01]) +([34]) +(\S+)", table) == [
        ("node0", "3", "pfc+ecn"), ("node0", "4", "pfc"), ("node1", "3", "pfc+ecn")]

    # What it prints for the other ports puts this one back.
    same = tomllib.loads(lab[1].run("roce-switch show --settings").stdout)["port"][1]
    assert (same.pop("switch"), same.pop("hosts")) == ("switch0", "1-2")
    lab[1].run(["roce-switch", "set", *(
        word for key, value in same.items() for word in (
            [f"{key}.{index}={each}" for index, each in value.items()] if isinstance(value, dict)
            else [f"{key}={value}"]))])
    assert port(0) == before[0]


@on(LOSSLESS)
@pytest.mark.parametrize("line, advice", [
    ("roce-switch", "show|set|clear"),
    ("roce-switch show --name other", "--name"),
    ("roce-switch set pfc=none ecn=9", "ecn: \"9\" is not different numbers from 0 to 7"),
    ("roce-switch set pfc=none ecn_kmin=2MB ecn_kmax=1MB", "ecn_kmin"),
    ("roce-switch set pfc=none weight.0=60", "100"),
    ("roce-switch set pfc=none \"$(printf 'ecn=\\377\\nclear')\"", "ecn: "),
    ("roce-switch set pfc=none ecn=$(printf %5000s | tr ' ' 3)", "4096 bytes"),
    ("bash -c 'exec -a roce-other roce-switch'", "the lab takes"),
    ("roce-barrier now", "no arguments"),
])
def test_a_bad_request_gets_one_line_and_changes_nothing(lab, line, advice):
    before = switch(lab, "show --settings")
    done = lab[0].run(line, check=False)
    assert (done.status, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert advice in done.stderr
    assert switch(lab, "show --settings") == before


@on(LOSSLESS)
def test_a_client_that_does_not_read_holds_nobody_up(lab):
    lab[0].start("for i in 1 2 3 4 5 6 7 8; do roce-switch show --json & done | sleep infinity")
    assert lab[0].run("for i in $(seq 20); do roce-switch show --json | wc -l & done; wait"
                      ).stdout.split() == ["1"] * 20


@on(LEAF_SPINE)
def test_flows_spread_over_the_spines_with_their_data_intact(lab):
    switch(lab, "clear")
    exchange([lab[0], lab[3]], qps=24, sizes=[0, 20 * KIB])
    seen = Snapshot(lab)
    assert all(seen.total("tx_bytes", switch=name) > 20 * KIB for name in ("spine0", "spine1"))


@on(LEAF_SPINE)
def test_pauses_spread_from_switch_to_switch(lab):
    with switches.changed(lab, "ecn=none", "ecn=3"), Incast(lab, senders=(1, 2, 3)) as incast:
        incast.until(lambda seen: seen.total("rx_pauses", DATA, switch="leaf1") and
                     seen.total("tx_pauses", DATA, switch="leaf1"))
        incast.carry(1000)
    assert incast.end.total("drops", DATA) == 0


@on(LEAF_SPINE)
def test_traffic_goes_round_a_failed_uplink(lab):
    """The tree too runs through spine0, and ARP needs that."""
    uplink = "switch=leaf1 to=spine0 enabled="
    with switches.changed(lab, uplink + "false", uplink + "true"):
        lab[0].run("ip neighbour flush all; ping -c 1 -w 60 node3")
        switch(lab, "clear")
        exchange([lab[0], lab[3]], qps=24, sizes=[20 * KIB])
        assert Snapshot(lab).total("drops") == 0
    pings = lab[0].start("ping -b -i 0.2 -I $ROCE_NETDEV 255.255.255.255")
    switches.wait_for(lab, lambda seen: seen.total("tx_frames", switch="spine0", peer="leaf1"),
                      [pings])


def assert_all_reach_each_other(lab):
    script = "for n in $(seq 0 $((ROCE_NODES - 1))); do ping -c 1 -W 60 node$n; done; roce-barrier"
    for process in [node.start(script) for node in lab.nodes]:
        process.wait()
    for pair in itertools.pairwise(lab.nodes):
        exchange(pair, sizes=[1, 300 * KIB])
    assert "no rate limit" in switch(lab, "show")
    assert Snapshot(lab).total("queue_full") == 0


@on(THREE)
def test_three_nodes_get_a_plain_switch(lab):
    assert_all_reach_each_other(lab)


def bypassed(lab):
    """Return the frames that nodes 0 and 1 have taken through bypasses, by their cables."""
    # After the file's first line come two ends, and the count is in the last line of the first.
    files = [cable.read_bytes() for cable in wiring.cables(lab.cluster.folder)]
    return [struct.unpack_from("=8xQ", file, (len(file) - 64) // 2)[0] for file in files]


@on(THREE)
def test_a_pair_bypasses_a_plain_switch_through_migrations_and_a_third_nodes_pings(lab):
    def await_bypass():
        before = bypassed(lab)
        until(lambda: all(now > then + 100 for now, then in zip(bypassed(lab), before)))

    pair = lab.nodes[:2]
    scars, first = [node.run(moving.SCARS).stdout for node in pair], sum(bypassed(lab))
    switch(lab, "clear")
    processes = traffic.start(pair, until_signal=True, qps=2, sizes=[1, 4097, 300_000],
                              ack_timeout=traffic.PATIENT)
    for disturb in (pair[0].migrate, pair[1].migrate,
                    lambda: lab[2].run(f"ping -c 20 -i 0.01 -w 60 {lab[0].address}")):
        await_bypass()
        disturb()
    await_bypass()
    processes[1].send_signal(signal.SIGUSR1)
    assert [report["status"] for report in traffic.reports(processes)] == ["success"] * 2
    assert [node.run(moving.SCARS).stdout for node in pair] == scars
    taken = sum(bypassed(lab)) - first
    assert Snapshot(lab).total("rx_frames") > taken


@pytest.mark.soak
@pytest.mark.alone
@on("--memory 400M --nic " + ",".join(["roce_nic"] * 7 + ["rxe"]))
def test_eight_nodes_reach_each_other(lab):
    assert_all_reach_each_other(lab)
