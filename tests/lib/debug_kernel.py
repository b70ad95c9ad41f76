# SPDX-License-Identifier: GPL-2.0-only
"""Drives the debug kernel's fault injection, and asks kmemleak, lockdep and DMA debugging."""

import contextlib

from lib import network

DEBUGFS = "/sys/kernel/debug"
# kmemleak ignores what is younger than 5 s, and reports only what two scans find unchanged.
SCAN_FOR_LEAKS = (f"cd {DEBUGFS}; sleep 5 & echo scan >kmemleak; wait; "
                  "echo scan >kmemleak; cat kmemleak")
# DMA debugging and kmemleak give up when an allocation of their own fails. The IRQ core does
# without a file in /proc that it cannot make, but warns when it comes to remove it.
SPARE_SOME_CACHES = f"""cd /sys/kernel/slab
    for cache in *; do
        case $cache in
        radix_tree_node | kmemleak* | proc_dir_entry) ;;
        *) echo 1 >"$cache/failslab" ;;
        esac
    done
    echo Y >{DEBUGFS}/failslab/cache-filter"""


@contextlib.contextmanager
def allocations_can_fail(node):
    """Even those that may sleep, and without a stack trace for each."""
    def settings(spare_sleepers, verbose):
        return (f"cd {DEBUGFS}; for kind in failslab fail_page_alloc; do "
                f"echo {spare_sleepers} >$kind/ignore-gfp-wait; echo {verbose} >$kind/verbose; "
                "done; echo 0 >fail_page_alloc/min-order")

    node.run(SPARE_SOME_CACHES)
    with network.changed(node, settings("N", 0), settings("Y", 2)):
        yield


def assert_no_leak(*nodes, lockdep=True):
    for scan in [node.start(SCAN_FOR_LEAKS) for node in nodes]:
        assert scan.wait().stdout == ""
    assert_checkers_on(*nodes, lockdep=lockdep)


def assert_checkers_on(*nodes, lockdep=True):
    """Each turns itself off when it gives up or has reported."""
    for node in nodes:
        disabled, all_errors, _, debug_locks = node.run(
            f"cd {DEBUGFS}/dma-api; cat disabled all_errors; grep debug_locks: /proc/lockdep_stats"
        ).stdout.split()
        assert (disabled, all_errors) == ("N", "1")
        assert debug_locks == "1" or not lockdep


def assert_no_dma(node, owner):
    """No DMA memory or mapping is left to a driver or device of this name."""
    assert owner not in node.run(f"cat {DEBUGFS}/dma-api/dump").stdout


def assert_nothing_mapped(node):
    """The driver has let go of the card, and of all that it had mapped for it."""
    assert node.run("ls /sys/class/infiniband").stdout == ""
    assert_no_dma(node, "roce_nic")
