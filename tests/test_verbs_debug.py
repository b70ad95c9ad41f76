# SPDX-License-Identifier: GPL-2.0-only
"""The cases for the extended verbs leave no report and no leak on the debug kernel."""

from cluster import Lab
from labs import DEBUG
from peers import CASES, PROGRAMS, cases_in
from test_reload import DEBUGFS, SCAN_FOR_LEAKS

EXTENDED = [f"cases/{source.name}" for source in sorted(PROGRAMS.glob("cases/*.c"))
            if '#include "extended.h"' in source.read_text()]
# Verbs lets a page be pinned twice, but DMA debugging counts that as an error for good.
# So these run last, with that one aid silenced, in a guest that no other test shares.
PIN_TWICE = ["reregistration_changes_rights_and_pd", "a_bound_window_holds_its_region",
             "huge_pages_back_a_region_at_any_iova", "an_atomic_needs_the_right",
             "flush_needs_the_right"]


def test_extended_verbs_leave_no_report():
    # The trap for system calls needs seccomp, which the debug kernel is built without.
    commands = {case: f"roce-cases {case}" for case in cases_in(*EXTENDED)
                if not case.endswith("no_system_call")}
    commands |= {case: f"ROCE_ALONE=1 roce-peers {case}" for case in CASES}
    last = [commands.pop(case) for case in PIN_TWICE]

    with Lab(*DEBUG.split(), "--nodes", "1") as lab:
        node = lab[0]
        for case, command in commands.items():
            assert node.run(f"{command} && cat {DEBUGFS}/dma-api/error_count").stdout == "0\n", case
        node.run(f"echo 0 >{DEBUGFS}/dma-api/num_errors")
        for command in last:
            node.run(command)
        assert node.run(SCAN_FOR_LEAKS).stdout == ""
