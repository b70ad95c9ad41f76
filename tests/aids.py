# SPDX-License-Identifier: GPL-2.0-only
"""Asks the debug kernel's aids that do not speak up by themselves."""

DEBUGFS = "/sys/kernel/debug"
# kmemleak ignores what is younger than 5 s, and reports only what two scans find unchanged.
SCAN_FOR_LEAKS = (f"set -e; cd {DEBUGFS}; echo scan >kmemleak; sleep 5; echo scan >kmemleak; "
                  "cat kmemleak")


def assert_no_leak(*nodes, lockdep=True):
    for scan in [node.start(SCAN_FOR_LEAKS) for node in nodes]:
        assert scan.wait().stdout == ""
    for node in nodes:
        # Each of these aids turns itself off when it gives up or has reported.
        disabled, all_errors, _, debug_locks = node.run(
            f"cd {DEBUGFS}/dma-api; cat disabled all_errors; grep debug_locks: /proc/lockdep_stats"
        ).stdout.split()
        assert (disabled, all_errors) == ("N", "1")
        assert debug_locks == "1" or not lockdep


def assert_nothing_mapped(node):
    """The driver has let go of the card, and of all that it had mapped for it."""
    assert node.run("ls /sys/class/infiniband").stdout == ""
    assert "roce_nic" not in node.run(f"cat {DEBUGFS}/dma-api/dump").stdout
