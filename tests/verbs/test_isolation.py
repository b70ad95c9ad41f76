# SPDX-License-Identifier: GPL-2.0-only
"""A process without privilege misbehaves beside a bystander, on the debug kernel."""

import pytest

from lib.cluster import on
from lib.labs import DEBUG
from lib.peers import cases_in


@on(DEBUG)
@pytest.mark.parametrize("case", cases_in("isolation/*.c"))
def test_isolation(lab, case):
    lab[0].run(["roce-isolation", case])
