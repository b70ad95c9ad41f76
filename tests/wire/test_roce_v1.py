# SPDX-License-Identifier: GPL-2.0-only
"""RoCE v1 beside v2: the source GID alone decides what is on the wire, and tshark can read it."""

from collections import defaultdict

import pytest

from lib import network
from lib.cluster import Lab, on, tshark
from lib.labs import PLAIN
from lib.peers import CASES, run_case
from lib.tools import TOOLS, rping
from lib.traffic import EDGE_SIZES, exchange

ETHERTYPE = "0x8915"
RC_OPCODES = {*range(0x15), 0x16, 0x17}     # through the atomics, and SEND with invalidate
UC_OPCODES = set(range(0x20, 0x2c))
UD_OPCODES = {0x64, 0x65}
CM_REQUEST = "0x0010"
CAPTURED_CASES = ["uc_carries_sends_and_writes", "compare_and_swap_swaps_only_on_a_match",
                  "fetch_and_add_carries_and_wraps",
                  "send_with_invalidate_delivers_and_shuts_the_window"]


def cm_uses_v1(node):
    return network.cm_default(node, "mode", "IB/RoCE v1")


@on(PLAIN)
def test_traffic(lab):
    addresses = [node.address for node in lab.nodes]
    exchange(lab, addresses=addresses, version=1, sizes=EDGE_SIZES, qps=2, sges=3)
    with network.vlan(lab) as tagged:
        exchange(lab, addresses=tagged, version=1, sizes=EDGE_SIZES)
        exchange(lab, addresses=tagged, version=1, ud=True, sizes=[1, 4096])


@on(PLAIN)
@pytest.mark.parametrize("case", [name for name in CASES if "xrc" in name or "builders" in name])
def test_extended_verbs(lab, case):
    run_case(lab, case, version=1)


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    """The same traffic in both versions, then datagrams and rdma_cm in v1 alone."""
    path = tmp_path_factory.mktemp("capture") / "v1.pcap"
    with Lab("--pcap", path) as lab:
        own = [node.address for node in lab.nodes]
        link_local = network.link_local(lab)
        with network.ipv6(lab) as ipv6:
            for addresses in (own, link_local, ipv6):
                for version in (1, 2):
                    exchange(lab, addresses=addresses, version=version, mtu=256, sizes=[0, 5, 700])
        exchange(lab, addresses=own, version=1, ud=True, sizes=[1, 100])
        for case in CAPTURED_CASES:
            run_case(lab, case, version=1)
            run_case(lab, case, version=2)
        with cm_uses_v1(lab[0]), cm_uses_v1(lab[1]):
            rping(size=100, count=2).run(lab[0], lab[1])
            rping(size=100, count=2).run(lab[1], lab[0])
            TOOLS["udaddy"].run(lab[0], lab[1])
    return path


@pytest.fixture(scope="module")
def frames(capture):
    """What tshark makes of each RoCE frame."""
    fields = ["eth.type", "udp.dstport", "infiniband.bth.opcode", "infiniband.grh.sgid", "ip.src",
              "ipv6.src", "infiniband.mad.attributeid", "_ws.malformed"]
    lines = tshark(capture, "-Y", f"eth.type == {ETHERTYPE} || udp.dstport == 4791",
                   "-T", "fields", *(f"-e{name}" for name in fields)).splitlines()
    return [dict(zip(fields, line.split("\t"), strict=True)) for line in lines]


def test_tshark_decodes_every_opcode_with_nothing_malformed(frames):
    opcodes = defaultdict(set)
    for frame in frames:
        assert not frame["_ws.malformed"], frame
        opcodes[frame["eth.type"]].add(int(frame["infiniband.bth.opcode"]))
    assert opcodes[ETHERTYPE] == RC_OPCODES | UC_OPCODES | UD_OPCODES
    assert opcodes["0x0800"] == RC_OPCODES | UC_OPCODES


def test_each_gid_appears_in_both_versions(frames):
    v1 = {frame["infiniband.grh.sgid"].removeprefix("::ffff:") for frame in frames
          if frame["eth.type"] == ETHERTYPE}
    v2 = {frame["ip.src"] or frame["ipv6.src"] for frame in frames if frame["udp.dstport"]}
    assert v1 == v2 and len(v1) == 6


def test_rdma_cm_follows_default_roce_mode(frames):
    management = [frame for frame in frames if frame["infiniband.mad.attributeid"]]
    assert {frame["eth.type"] for frame in management} == {ETHERTYPE}
    assert len({frame["infiniband.grh.sgid"] for frame in management
                if frame["infiniband.mad.attributeid"] == CM_REQUEST}) == 2
