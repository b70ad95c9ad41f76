# SPDX-License-Identifier: GPL-2.0-only
"""A process without privilege misbehaves beside a bystander, on the debug kernel."""

import pytest

from cluster import on
from labs import DEBUG
from peers import cases_in


@on(DEBUG)
@pytest.mark.parametrize("case", cases_in("isolation/*.c"))
def test_isolation(lab, case):
    lab[0].run(["roce-isolation", case])
