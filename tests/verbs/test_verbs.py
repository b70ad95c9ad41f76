# SPDX-License-Identifier: GPL-2.0-only
"""Runs each case of roce-cases: arguments, protection, errors, flushing, events and bypass."""

import pytest

from lib.cluster import on
from lib.labs import IOMMU, JITTER, PLAIN
from lib.peers import cases_in


@on(PLAIN, JITTER, IOMMU)
@pytest.mark.parametrize("case", cases_in("cases/*.c"))
def test_case(lab, case):
    lab[0].run(["roce-cases", case])
