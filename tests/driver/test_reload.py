# SPDX-License-Identifier: GPL-2.0-only
"""The driver survives use, unloading and loading on the debug kernel.

A report from KASAN, UBSAN or lockdep fails any test; this one also asks kmemleak and DMA debugging.
"""

import pytest

from lib import network
from lib.card import LOAD
from lib.cluster import on
from lib.debug_kernel import assert_no_leak, assert_nothing_mapped
from lib.labs import DEBUG
from lib.tools import TOOLS, ping_and_tcp
from lib.traffic import KIB, exchange

CASES = ["flush_completes_every_request_once", "an_overflow_fails_the_cq_and_its_qp",
         "create_qp_checks_its_attributes", "reg_mr_checks_rights_and_memory",
         "modify_qp_refuses_and_changes_nothing"]


def unload(node):
    node.run("rmmod roce_nic")
    assert_nothing_mapped(node)


def load(node):
    node.run(f"{LOAD} && roce-port-up")


@on(DEBUG)
def test_traffic_and_reload_leave_no_report(lab):
    node = lab[0]
    with ping_and_tcp(lab):
        exchange(lab, sizes=[0, 100, 300 * KIB], qps=2)
        exchange(lab, ud=True)
        TOOLS["rping"].run(lab[0], lab[1])
        TOOLS["rping"].run(lab[1], lab[0])
    with network.vlan(lab) as addresses:
        exchange(lab, addresses=addresses)
    for case in CASES:
        node.run(["roce-cases", case])
    unload(node)
    load(node)
    network.ping(node, lab[1].address)
    exchange(lab, sizes=[100])
    TOOLS["rping"].run(lab[0], lab[1])
    unload(node)

    assert_no_leak(node)
    load(node)


@pytest.mark.soak
@on(DEBUG)
def test_a_hundred_reloads(lab):
    node = lab[0]
    for _ in range(10):
        # DMA debugging speaks up by itself if an unloaded driver has left a mapping.
        for _ in range(10):
            node.run(f"rmmod roce_nic && {LOAD} && roce-port-up")
        exchange(lab, sizes=[100])
    unload(node)
    assert_no_leak(node)
    load(node)
