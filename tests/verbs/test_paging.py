# SPDX-License-Identifier: GPL-2.0-only
"""On-demand paging under pressure. The IOMMU reports any DMA to a page that was taken away."""

import re

import pytest

from lib import network
from lib.cluster import on
from lib.debug_kernel import assert_no_leak
from lib.labs import DEBUG, IOMMU, PLAIN
from lib.peers import cases_in
from lib.tool_modes import perftest, pingpong

SWAP_ON = """[ -e /dev/ram0 ] || modprobe brd rd_nr=1
    mkswap /dev/ram0 >/dev/null; swapon /dev/ram0"""
CGROUPS = "/sys/fs/cgroup"
CGROUP_ON = f"""mount -t cgroup2 none {CGROUPS}; echo +memory >{CGROUPS}/cgroup.subtree_control
    mkdir -p {CGROUPS}/greedy"""
REGIONS = ("explicit", "implicit")


def disturb(node, region, rounds, ways):
    """The program fails if one of the ways has no effect."""
    with network.changed(node, SWAP_ON, "swapoff /dev/ram0"), \
            network.growth(network.counters, node) as device:
        node.run(f"roce-paging {region} {rounds} {ways}", timeout=900)
    assert device["req_page_faults"] and device["resp_page_faults"]
    assert not device["page_fault_errors"]


@on(IOMMU)
@pytest.mark.parametrize("region", REGIONS)
def test_traffic_is_right_while_pages_are_taken_away(lab, region):
    disturb(lab[0], region, 200, "unmap remap fork swap")


@pytest.mark.soak
@on(f"{DEBUG} {IOMMU} --nodes 1 --numa 2")
def test_paging_leaves_no_report_on_the_debug_kernel(lab):
    for region in REGIONS:
        disturb(lab[0], region, 3000, "unmap remap fork migrate swap")
    for case in cases_in("cases/paging.c"):
        lab[0].run(["roce-cases", case])
    assert_no_leak(lab[0])


@on(PLAIN)
@pytest.mark.parametrize("case", cases_in("greedy/*.c"))
def test_a_greedy_user(lab, case):
    with network.changed(lab[0], CGROUP_ON, f"umount {CGROUPS}"):
        lab[0].run(f"modprobe fuse; echo $$ >{CGROUPS}/greedy/cgroup.procs; "
                   f"MEMORY_CURRENT={CGROUPS}/greedy/memory.current exec roce-greedy {case}")


@pytest.mark.soak
@on("--nodes 1 --kernel-args swiotlb=force")
def test_there_is_no_paging_through_bounce_buffers(lab):
    assert re.search(r"general_odp_caps:\s+rc_odp_caps:", lab[0].run("ibv_devinfo -v").stdout)


@on(PLAIN)
@pytest.mark.parametrize("tool", [
    perftest("ib_write_bw --odp"), perftest("ib_read_lat --odp"),
    pingpong("ibv_rc_pingpong -c -o"), pingpong("ibv_rc_pingpong -c -o -O")],
    ids=["ib_write_bw", "ib_read_lat", "pingpong", "pingpong-implicit"])
def test_stock_tools_take_faults(lab, tool):
    with network.growth(network.counters, lab[0]) as server:
        tool.run(server=lab[0], client=lab[1])
    assert server["resp_page_faults"]
