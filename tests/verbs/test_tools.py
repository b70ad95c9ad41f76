# SPDX-License-Identifier: GPL-2.0-only
"""Debian's RDMA tools work unchanged, against this NIC and against Soft-RoCE."""

import json
import re

import pytest

from lib import network
from lib.cluster import on
from lib.labs import IOMMU, JITTER, NETDEV, PLAIN, RXE, SERVED
from lib.tools import TCP_PORT, TOOLS, ping_and_tcp


@pytest.mark.alone
@pytest.mark.parametrize("lab", [
    pytest.param(PLAIN, id="default"),
    pytest.param(SERVED, id="served", marks=pytest.mark.soak)], indirect=True)
@pytest.mark.parametrize("name", TOOLS)
def test_tool_beside_ping_and_tcp(lab, name):
    with ping_and_tcp(lab):
        TOOLS[name].run(server=lab[0], client=lab[1])


@pytest.mark.alone
@on(RXE)
@pytest.mark.parametrize("name", TOOLS)
def test_tool_with_each_side_as_client(lab, name):
    with ping_and_tcp(lab):
        TOOLS[name].run(server=lab[0], client=lab[1])
        TOOLS[name].run(server=lab[1], client=lab[0])


@on(IOMMU, JITTER, NETDEV, SERVED)
@pytest.mark.parametrize("name", ["ibv_rc_pingpong-e", "rping", "ib_write_lat"])
def test_tool_in_other_modes(lab, name):
    with ping_and_tcp(lab):
        TOOLS[name].run(server=lab[0], client=lab[1])


@on(PLAIN, RXE)
def test_rdma_cm_over_ipv6(lab):
    with network.ipv6(lab) as addresses:
        TOOLS["rping"].run(lab[0], lab[1], addresses[0])
        TOOLS["rping"].run(lab[1], lab[0], addresses[1])


def test_the_port_is_listed(lab):
    info = dict(re.findall(r"^\s*(\w+):\s+(.*)$", lab[0].run("ibv_devinfo").stdout, re.MULTILINE))
    assert info["hca_id"] == lab[0].env("ROCE_DEV")
    assert (int(info["vendor_id"], 16), int(info["vendor_part_id"])) == (0x1af4, 0x10f0)
    assert info["link_layer"] == "Ethernet"
    assert info["state"] == "PORT_ACTIVE (4)"
    assert info["active_mtu"] == "4096 (5)"
    assert (f"state ACTIVE physical_state LINK_UP netdev {lab[0].env('ROCE_NETDEV')}"
            in lab[0].run("rdma link").stdout)


@on(PLAIN, RXE)
def test_a_qp_has_a_window_only_beside_soft_roce(lab):
    lab[0].start("ibv_rc_pingpong -d $ROCE_DEV -g $ROCE_GID")
    lab[0].wait_for_tcp(TCP_PORT)
    qps = json.loads(lab[0].run("rdma -j -dd resource show qp link $ROCE_DEV/1").stdout)
    assert [qp["drv_window"] for qp in qps if qp["type"] == "RC"] == [
        128 if lab[1].nic == "rxe" else 1 << 23]
