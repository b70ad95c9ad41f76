# SPDX-License-Identifier: GPL-2.0-only
"""Every perftest tool over its transports and main flags, and every example of rdma-core."""

import re

import pytest

from lib.cluster import on
from lib.labs import PLAIN, RXE
from lib.recipes import Roles, both_ways
from lib.tool_modes import MODES, QUICK, RESULT, WITH_SOFT_ROCE, for_soft_roce, perftest


@on(PLAIN)
@pytest.mark.parametrize("name", [
    pytest.param(name, marks=[] if name in QUICK else pytest.mark.soak) for name in MODES])
def test_mode(lab, name):
    MODES[name].run(server=lab[0], client=lab[1])


@pytest.mark.soak
@on(RXE)
@pytest.mark.parametrize("name", WITH_SOFT_ROCE)
def test_mode_with_soft_roce(lab, name):
    for_soft_roce(name).run(server=lab[0], client=lab[1])
    for_soft_roce(name).run(server=lab[1], client=lab[0])


@pytest.mark.soak
@on(PLAIN, RXE)
@both_ways
def test_rcopy(lab, exchanged):
    roles = Roles(lab, exchanged)
    roles.server.start("rcopy")
    roles.server.wait_for_rdma_cm()
    sent = roles.client.run(f"""head -c 3000001 /dev/urandom >/tmp/sent
        rcopy /tmp/sent {roles.server.address}:/tmp/copied >&2
        sha256sum </tmp/sent; rm /tmp/sent""").stdout
    assert roles.server.run("sha256sum </tmp/copied; rm /tmp/copied").stdout == sent


@on(PLAIN)
def test_perftest_keeps_to_a_static_rate(lab):
    # Without --force-link, perftest refuses this on Ethernet, whatever the QP says.
    tool = perftest("ib_write_bw -s 4194304 --report_gbits --rate_limit 2.5 --rate_limit_type HW "
                    "--force-link IB")
    average = re.search(RESULT, tool.run(server=lab[0], client=lab[1]), re.MULTILINE)[0].split()[3]
    assert 0 < float(average) <= 2.6


@on(PLAIN)
def test_mckey_that_exits_once_it_has_posted(lab):
    """It destroys its QP with no wait, so only a card that sends at once delivers them all."""
    receiver = lab[0].start(f"stdbuf -oL mckey -m 239.1.2.4 -b {lab[0].address}")
    receiver.wait_for_output("receiving data transfers")
    lab[1].run(f"mckey -m 239.1.2.4 -b {lab[1].address} -s")
    assert "return status 0" in receiver.wait().stdout
