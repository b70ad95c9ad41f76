# SPDX-License-Identifier: GPL-2.0-only
"""A bad frame is dropped and counted, and does no harm. scapy forges them on the rxe node."""

import pytest
from scapy.contrib.roce import BTH
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether

from lib import network
from lib.cluster import on
from lib.labs import RXE
from lib.traffic import KIB, UNFENCED, exchange

pytestmark = on(RXE)

ROCE_PORT = 4791
SEND_ONLY = 0x04
WRITE_ONLY = 0x0a
PEER_QPN = 0x4242
ECN_CONGESTED = 3


class Sink:
    """A QP on node 0 that waits for one message."""

    def __init__(self, lab):
        self._lab = lab
        self._process = lab[0].start(["roce-sink", f"::ffff:{lab[1].address}", str(PEER_QPN)])
        self._process.wait_for_output("\n")
        self._qpn, self._psn = map(int, self._process.stdout.split())
        self._ether = Ether(src=network.mac(lab[1]), dst=network.mac(lab[0]))

    def frame(self, text=b"evil", source=None, **fields):
        """Return the next SEND that it expects, but for the given fields, with a right ICRC."""
        header = BTH(**{"opcode": SEND_ONLY, "dqpn": self._qpn, "psn": self._psn, **fields})
        return bytes(self._ether
                     / IP(src=source or self._lab[1].address, dst=self._lab[0].address, flags="DF")
                     / UDP(sport=0xc000, dport=ROCE_PORT, chksum=0) / header / text)

    def message(self):
        return self._process.wait().stdout.splitlines()[1]


def flip(frame, offset):
    changed = bytearray(frame)
    changed[offset] ^= 1
    return bytes(changed)


BAD_FRAMES = {
    "payload-bit": ("rx_icrc_encapsulated", lambda sink: flip(sink.frame(), -5)),
    "pad-bit": ("rx_icrc_encapsulated", lambda sink: flip(sink.frame(b"bad\0", padcount=1), -5)),
    "icrc-bit": ("rx_icrc_encapsulated", lambda sink: flip(sink.frame(), -1)),
    "cut-short": ("rx_malformed", lambda sink: sink.frame(b"evil" * 10)[:-8]),
    "version": ("rx_malformed", lambda sink: sink.frame(version=1)),
    "missing-header": ("rx_malformed", lambda sink: sink.frame(opcode=WRITE_ONLY)),
    "pad-without-payload": ("rx_malformed", lambda sink: sink.frame(b"", padcount=3)),
    "pkey": ("rx_bad_pkey", lambda sink: sink.frame(pkey=0x8123)),
    "unknown-qp": ("rx_bad_qp", lambda sink: sink.frame(dqpn=0xfffffe)),
    "wrong-peer": ("rx_bad_qp", lambda sink: sink.frame(source="192.0.2.77")),
}


@pytest.mark.parametrize("name", BAD_FRAMES)
def test_a_bad_frame_is_dropped_and_counted(lab, name):
    counter, forge = BAD_FRAMES[name]
    sink = Sink(lab)
    with network.growth(network.counters, lab[0]) as moved:
        network.inject(lab[1], [forge(sink), sink.frame(b"good")])
    assert sink.message() == "good"
    drops = {kind: moved[kind] for kind, _ in BAD_FRAMES.values() if moved[kind]}
    assert drops == {counter: 1}


def test_a_router_may_change_ecn_and_ttl(lab):
    sink = Sink(lab)
    sent = sink.frame(b"good")
    marked = Ether(sent)
    marked[IP].tos |= ECN_CONGESTED
    marked[IP].ttl -= 1
    del marked[IP].chksum
    assert bytes(marked)[-4:] == sent[-4:]
    network.inject(lab[1], [marked])
    assert sink.message() == "good"


def rewriting(node, rule):
    """Apply an nftables rule to the RoCE packets that Soft-RoCE sends."""
    return network.changed(node, f"""nft 'add table ip lab
        add chain ip lab out {{ type filter hook postrouting priority 0; }}
        add rule ip lab out udp dport {ROCE_PORT} {rule}'""", "nft delete table ip lab")


def test_a_corrupt_packet_is_sent_again(lab):
    # Bit 400 after the start of the UDP header lies in the payload.
    one_in_50 = "udp length > 100 numgen inc mod 50 == 7 @th,400,8 set @th,400,8 ^ 1"
    with rewriting(lab[1], one_in_50), network.growth(network.counters, lab[0]) as moved:
        exchange(lab, ops=UNFENCED, sizes=[32 * KIB], qps=2)
    assert moved["rx_icrc_encapsulated"] > 0
