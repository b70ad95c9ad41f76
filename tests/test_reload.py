# SPDX-License-Identifier: GPL-2.0-only
"""The driver survives use, unloading and loading under the kernel's debugging aids.

A report from KASAN, UBSAN or lockdep fails any test; this one adds the aids that must be asked.
"""

import network
from cluster import on
from labs import DEBUG
from tools import TOOLS, ping_and_tcp
from traffic import KIB, exchange

DEBUGFS = "/sys/kernel/debug"
# kmemleak ignores what is younger than 5 s, and reports only what two scans find unchanged.
SCAN_FOR_LEAKS = (f"set -e; cd {DEBUGFS}; echo scan >kmemleak; sleep 5; echo scan >kmemleak; "
                  "cat kmemleak")
CASES = ["flush_completes_every_request_once", "an_overflow_fails_the_cq_and_its_qp",
         "create_qp_checks_its_attributes", "reg_mr_checks_rights_and_memory",
         "modify_qp_refuses_and_changes_nothing"]


def use(lab):
    with ping_and_tcp(lab):
        exchange(lab, sizes=[0, 100, 300 * KIB], qps=2)
        exchange(lab, ud=True)
        TOOLS["rping"].run(lab[0], lab[1])
        TOOLS["rping"].run(lab[1], lab[0])


def unload(node):
    node.run("rmmod roce_nic")
    assert node.run("ls /sys/class/infiniband").stdout == ""
    assert "roce_nic" not in node.run(f"cat {DEBUGFS}/dma-api/dump").stdout


def load(node):
    node.run("insmod $ROCE_MODULE && roce-port-up")


@on(DEBUG)
def test_traffic_and_reload_leave_no_report(lab):
    node = lab[0]
    use(lab)
    with network.vlan(lab) as addresses:
        exchange(lab, addresses=addresses)
    for case in CASES:
        node.run(["roce-cases", case])
    unload(node)
    load(node)
    use(lab)
    unload(node)

    assert node.run(SCAN_FOR_LEAKS).stdout == ""
    # Each of these aids turns itself off when it gives up or has reported.
    assert node.run(f"cat {DEBUGFS}/dma-api/disabled {DEBUGFS}/dma-api/all_errors"
                    ).stdout.split() == ["N", "1"]
    assert node.run("grep debug_locks: /proc/lockdep_stats").stdout.split()[-1] == "1"
    load(node)
