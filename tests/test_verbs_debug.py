# SPDX-License-Identifier: GPL-2.0-only
"""The cases for the extended verbs leave no report and no leak on the debug kernel."""

from cluster import on
from labs import DEBUG
from peers import CASES, PROGRAMS, cases_in
from test_reload import DEBUGFS, SCAN_FOR_LEAKS

EXTENDED = [f"cases/{source.name}" for source in sorted(PROGRAMS.glob("cases/*.c"))
            if '#include "extended.h"' in source.read_text()]


@on(DEBUG)
def test_extended_verbs_leave_no_report(lab):
    node = lab[0]
    for case in cases_in(*EXTENDED):
        # That trap needs seccomp, which the debug kernel is built without.
        if not case.endswith("no_system_call"):
            node.run(["roce-cases", case])
    for case in CASES:
        node.run(f"ROCE_ALONE=1 roce-peers {case}")

    assert node.run(SCAN_FOR_LEAKS).stdout == ""
    assert node.run(f"cat {DEBUGFS}/dma-api/error_count").stdout.strip() == "0"
