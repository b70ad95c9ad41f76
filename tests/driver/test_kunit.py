# SPDX-License-Identifier: GPL-2.0-only
"""The driver's KUnit suites on the debug kernel, with a test for each case in their source."""

import re

import pytest

from lib.cluster import on
from lib.debug_kernel import allocations_can_fail, assert_no_dma
from roce_lab.host import cache

pytestmark = on("--kernel debug")

CASES = sorted({name for source in (cache.CHECKOUT / "kunit").rglob("*.c")
                for name in re.findall(r"\bKUNIT_CASE\w*\(\s*(\w+)", source.read_text())})
RUN = "modprobe roce_nic_kunit && cat /sys/kernel/debug/kunit/*/results && rmmod roce_nic_kunit"

reports = []    # the suites run once, even if a failure has the cluster booted anew


@pytest.fixture
def ktap(lab):
    if not reports:
        reports.append("the suites did not run to their end")
        with allocations_can_fail(lab[0]):
            reports[0] = lab[0].run(RUN, timeout=600).stdout
        assert_no_dma(lab[0], "fake")
    return reports[0]


def results(ktap):
    """Return the name and verdict of every suite, case and parameter."""
    return [(name, "skipped" if skip else verdict) for verdict, name, skip in
            re.findall(r"^\s*(ok|not ok) \d+ (.*?)( # SKIP.*)?$", ktap, re.MULTILINE)]


def test_every_suite_passes(ktap):
    assert len(results(ktap)) > len(CASES) > 0, ktap
    assert {verdict for _, verdict in results(ktap)} == {"ok"}, ktap


@pytest.mark.parametrize("case", CASES)
def test_case(ktap, case):
    verdicts = {verdict for name, verdict in results(ktap) if name == case}
    assert verdicts == {"ok"}, "\n".join(line for line in ktap.splitlines() if case in line)
