# SPDX-License-Identifier: GPL-2.0-only
"""The NIC has the capacity of a real one, and runs out cleanly."""

import re

import pytest

from lib.cluster import on
from lib.labs import IOMMU
from lib.peers import cases_in

SECONDS_FOR_A_CASE = 900    # some make and free a quarter of a million objects


@pytest.mark.parametrize("case", cases_in("limits/*.c"))
def test_limit(lab, case):
    lab[0].run(["roce-limits", case], timeout=SECONDS_FOR_A_CASE)


def completion_interrupts(node):
    lines = node.run("grep roce_nic-comp /proc/interrupts").stdout.splitlines()
    return [sum(map(int, re.match(r" *\d+:((?: +\d+ )+)", line)[1].split())) for line in lines]


@on(IOMMU)
def test_each_cpu_has_a_completion_vector_with_its_own_interrupt(lab):
    before = completion_interrupts(lab[0])
    lab[0].run("roce-cases every_vector_delivers_events")
    after = completion_interrupts(lab[0])
    assert [now > then for then, now in zip(before, after)] == [True, True]
