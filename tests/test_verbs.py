# SPDX-License-Identifier: GPL-2.0-only
"""Runs each case of roce-cases: arguments, protection, errors, flushing, events and bypass."""

import re
from pathlib import Path

import pytest

from cluster import on
from labs import IOMMU, JITTER, PLAIN

SOURCES = sorted((Path(__file__).parent / "programs/cases").glob("*.c"))
CASES = [name for source in SOURCES
         for name in re.findall(r"^CASE\((\w+)\)", source.read_text(), re.MULTILINE)]


@on(PLAIN, JITTER, IOMMU)
@pytest.mark.parametrize("case", CASES)
def test_case(lab, case):
    lab[0].run(["roce-cases", case])
