# SPDX-License-Identifier: GPL-2.0-only
"""Pauses, the storm guard and rate limits decide when frames leave. Node 1 sends to node 0."""

import contextlib
import json
import struct
import time

import pytest
from scapy.layers.inet import IP
from scapy.layers.l2 import Ether

from lib import dcb, network
from lib.cluster import on
from lib.dcb import MAPPED, TOS
from lib.labs import PLAIN
from lib.traffic import MIB, exchange, start
from roce_lab.fabric import guests

pytestmark = [on(PLAIN), pytest.mark.alone]

LOSSLESS = (MAPPED, "pfc set prio-pfc 3:on")
FRAME = 4000
OVERFLOW = 2 * dcb.MEMORY // 8 // FRAME     # frames: twice what a buffer holds by default
EXPERIMENTAL_PROTOCOL = 253
NOBODY = "192.0.2.200"
LONGEST = 0xffff
WATCHDOG_SECONDS = 5


@pytest.fixture(autouse=True)
def plain_queues(lab):
    """The default qdisc, fq_codel, drops frames that have waited for long."""
    lines = ["root handle 1: mq", *(f"parent 1:{queue + 1} pfifo" for queue in range(8))]
    batch = "".join(f"qdisc replace dev $ROCE_NETDEV {line}\n" for line in lines)
    with network.changed(lab[1], f"tc -batch - <<END\n{batch}END",
                         "tc qdisc del dev $ROCE_NETDEV root"):
        yield


def pause_frame(node, *words):
    return (Ether(src=network.mac(node), dst="01:80:c2:00:00:01", type=0x8808)
            / struct.pack(f">{len(words)}H", *words).ljust(46, b"\0"))


def flood(lab, count, tos=TOS):
    """Start sending frames that get no answer. The sender waits while its queue is stopped."""
    frame = (Ether(src=network.mac(lab[1]), dst=network.mac(lab[0]))
             / IP(dst=NOBODY, src=lab[1].address, tos=tos, proto=EXPERIMENTAL_PROTOCOL))
    frame /= bytes(FRAME - len(frame))
    return lab[1].start(["python3", "-Sc", f"""from socket import *
sender = socket(AF_PACKET, SOCK_RAW)
sender.bind(("{lab[1].env("ROCE_NETDEV")}", 0))
frame = bytes.fromhex("{bytes(frame).hex()}")
for _ in range({count}): sender.send(frame)"""])


def await_counter(node, name, value):
    node.wait_until(f"[ $(ethtool -S $ROCE_NETDEV | sed -n 's/^ *{name}: //p') -ge {value} ]")


@contextlib.contextmanager
def awaiting(node, name, amount=1):
    """After the block, wait until a counter has grown by an amount since before it."""
    start = network.port_counters(node)[name]
    yield
    await_counter(node, name, start + amount)


def stalled(lab):
    """Stop node 0's receive path."""
    return dcb.nic_property(lab[0], "receive-rate", 0)


@contextlib.contextmanager
def port_growth(lab):
    with network.growth(network.port_counters, lab[0]) as receiver, \
            network.growth(network.port_counters, lab[1]) as sender:
        yield receiver, sender


def pfc_frames(node):
    shown = dcb.show(node, "pfc", "-s")
    return {name: shown[name][3] for name in ("requests", "indications")}


def pause_statistics(node):
    return json.loads(node.run("ethtool --json -I -a $ROCE_NETDEV").stdout)[0]["statistics"]


def test_pfc_frames_are_obeyed_only_where_pfc_is_on(lab):
    with dcb.configured([lab[1]], *LOSSLESS), port_growth(lab) as (_, sender), \
            network.growth(pfc_frames, lab[1]) as frames:
        network.inject(lab[0], [pause_frame(lab[0], 0x0101, 0xff, *[LONGEST] * 8),
                                pause_frame(lab[0], 0x0001, LONGEST),
                                pause_frame(lab[0], 0x0002)])
    assert {name: count for name, count in sender.items()
            if count and ("pause" in name or "_op_" in name) and "duration" not in name} == {
        "rx_pause_ctrl_phy": 2, "rx_unsupported_op_phy": 1,
        "rx_prio3_pause": 1, "rx_prio3_pause_transition": 1}
    assert frames == {"requests": 0, "indications": 1}


def test_link_wide_pause_frames_are_obeyed_when_asked(lab):
    with dcb.configured([lab[1]]), network.growth(pause_statistics, lab[1]) as frames:
        lab[1].run("ethtool -A $ROCE_NETDEV rx on")
        with awaiting(lab[1], "rx_global_pause_duration"):
            network.inject(lab[0], [pause_frame(lab[0], 0x0001, LONGEST)])
    assert frames == {"rx_pause_frames": 1, "tx_pause_frames": 0}


def test_without_pauses_a_stalled_receiver_drops(lab):
    with dcb.configured(lab.nodes, MAPPED), port_growth(lab) as (receiver, _), stalled(lab), \
            awaiting(lab[0], "rx_prio3_packets", OVERFLOW):
        flood(lab, OVERFLOW).wait()
    assert receiver["rx_prio3_buf_discard"] == receiver["rx_discards_phy"] >= OVERFLOW // 2
    assert receiver["tx_pause_ctrl_phy"] == 0


def test_pfc_holds_one_queue_for_as_long_as_the_receiver_stalls(lab):
    with dcb.configured(lab.nodes, *LOSSLESS), port_growth(lab) as (receiver, sender), \
            network.growth(pfc_frames, lab[0]) as frames, \
            awaiting(lab[0], "rx_prio3_packets", OVERFLOW):
        with stalled(lab):
            with awaiting(lab[1], "rx_prio3_pause"):
                held = flood(lab, OVERFLOW)
            paused = time.monotonic()
            with awaiting(lab[1], "tx_prio0_packets", 100):
                flood(lab, 100, tos=0).wait()
            # Long enough for the stack's watchdog, if the driver had asked for one.
            time.sleep(max(0, paused + WATCHDOG_SECONDS + 2 - time.monotonic()))
            assert held.running
        held.wait()
    assert receiver["rx_discards_phy"] == 0
    assert receiver["tx_prio3_pause"] and receiver["tx_prio3_pause_duration"] and frames["requests"]
    assert sender["rx_prio3_pause_duration"] and not sender["rx_prio0_pause"]
    assert "WATCHDOG" not in lab[1].console()


def test_link_wide_pause_holds_the_sender(lab):
    with dcb.configured(lab.nodes), port_growth(lab) as (receiver, sender), \
            network.growth(pause_statistics, lab[0]) as frames, \
            awaiting(lab[0], "rx_prio0_packets", OVERFLOW):
        for node in lab.nodes:
            node.run(dcb.pause("on"))
        with stalled(lab), awaiting(lab[1], "rx_global_pause_duration"):
            held = flood(lab, OVERFLOW)
        held.wait()
    assert receiver["rx_discards_phy"] == 0
    assert receiver["tx_global_pause"] and frames["tx_pause_frames"]
    assert sender["rx_global_pause_duration"] and not sender["rx_prio0_pause"]


def test_the_storm_guard_frees_the_sender(lab):
    with dcb.configured(lab.nodes, *LOSSLESS), port_growth(lab) as (receiver, _):
        lab[0].run(dcb.storm_guard(100))
        with stalled(lab), awaiting(lab[0], "rx_prio3_buf_discard"):
            flood(lab, OVERFLOW).wait()
    assert receiver["tx_pause_storm_error_events"] == 1


def test_the_port_goes_down_while_it_is_paused(lab):
    with dcb.configured(lab.nodes, *LOSSLESS), stalled(lab):
        with awaiting(lab[1], "rx_prio3_pause"):
            held = flood(lab, OVERFLOW)
        lab[1].run("ip link set $ROCE_NETDEV down")
        held.kill()
    lab[1].run("roce-port-up")
    exchange(lab)


@pytest.mark.parametrize("kind", ["ethernet", "roce"])
def test_maxrate_is_an_upper_bound(lab, kind):
    kilobits, size = 4000, 2 * MIB
    with dcb.configured([lab[1]], f"{MAPPED} port-prio 4791:3", "ets set prio-tc 3:5"):
        # The lab's own commands know which unit this dcb gives the kernel.
        lab[1].run(["sh", "-c", guests.script({"max_rate": {5: kilobits * 1000}}, True).decode()])

        def sent():
            return network.port_counters(lab[1])["tx_prio3_bytes"]

        before = sent()
        if kind == "roce":
            senders = start(lab, ops="write", sizes=[size], one_way=True, ack_timeout=22)
        else:
            senders = [flood(lab, size // FRAME + 1)]
        # From the first frames on, so that the time to start a sender cannot pass for the limit.
        await_counter(lab[1], "tx_prio3_bytes", before + 1)
        began = time.monotonic()
        left = before + size - sent()
        await_counter(lab[1], "tx_prio3_bytes", before + size)
        seconds = time.monotonic() - began
        for sender in senders:
            sender.wait()
    burst = size // 10
    assert 0 < (left - burst) * 8 / seconds <= kilobits * 1000
