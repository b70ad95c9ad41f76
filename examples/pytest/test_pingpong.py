# SPDX-License-Identifier: GPL-2.0-only
"""Tests a server on node0 and its client on node1, on a good network and on a bad one."""

import pytest

from roce_lab import CommandFailed


def pingpong(lab):
    server = lab[0].start("./pingpong.sh")
    lab[0].wait_for_tcp(18515, server)
    client = lab[1].run(["./pingpong.sh", lab[0].address])
    server.wait()
    return client.stdout


def test_the_client_reaches_the_server(roce_lab):
    assert "100 iters" in pingpong(roce_lab)


def test_a_lost_packet_is_sent_again(roce_lab):
    client = roce_lab[1]
    before = client.counters()["retransmitted"]
    client.fault("drop nth=1 direction=tx")
    assert "100 iters" in pingpong(roce_lab)
    assert client.counters()["retransmitted"] > before


def test_the_client_reports_a_network_that_loses_everything(roce_lab):
    roce_lab[1].fault("drop count=1000 direction=tx")
    with pytest.raises(CommandFailed, match="retry counter exceeded"):
        pingpong(roce_lab)
    roce_lab[1].fault("clear")


@pytest.mark.roce_lab("--fabric lossless")
def test_the_switch_drops_nothing(roce_lab):
    roce_lab.switch("clear")
    pingpong(roce_lab)
    assert roce_lab.switch_counters(peer="node0")["tx_frames"] >= 100
    assert roce_lab.switch_counters()["drops"] == 0
