# SPDX-License-Identifier: GPL-2.0-only
"""UC, SRQs, atomics, FLUSH, windows, builders and XRC between two nodes, both ways at once."""

import pytest

from lib.cluster import on
from lib.labs import JITTER, PLAIN, RXE
from lib.peers import BEYOND_SOFT_ROCE, CASES, run_case


@on(PLAIN, JITTER)
@pytest.mark.parametrize("case", CASES)
def test_with_the_same_nic(lab, case):
    run_case(lab, case)


@on(RXE)
@pytest.mark.parametrize("case", [name for name in CASES if name not in BEYOND_SOFT_ROCE])
def test_with_soft_roce(lab, case):
    run_case(lab, case)
