# SPDX-License-Identifier: GPL-2.0-only
"""Peers that disagree on the MTU pass small messages, fail large ones, and never mix up data."""

import pytest

from lib import network, traffic
from lib.tools import rping

SERVER, CLIENT = 0, 1


@pytest.mark.parametrize("mtus", [(1024, 4096), (4096, 1024)], ids=["too-long", "too-short"])
class TestPathMtus:
    def test_one_packet_passes(self, lab, mtus):
        traffic.exchange(lab, mtus=mtus, sizes=[512])

    @pytest.mark.parametrize("operation", ["send", "write"])
    def test_the_responder_refuses_more(self, lab, mtus, operation):
        with network.growth(network.counters, lab[CLIENT]) as moved:
            summaries = traffic.reports(traffic.start(
                lab, mtus=mtus, ops=[operation], sizes=[8192], one_way=True))
        assert summaries[CLIENT]["status"] == "remote invalid request error"
        assert moved["req_remote_invalid_request"] == 1

    def test_the_requester_refuses_a_longer_read(self, lab, mtus):
        with network.growth(network.counters, lab[CLIENT]) as moved:
            summaries = traffic.reports(traffic.start(
                lab, mtus=mtus, ops=["read"], sizes=[8192], one_way=True))
        assert summaries[CLIENT]["status"] in ("local length error", "bad response error")
        assert moved["req_cqe_error"] == 1


@pytest.mark.parametrize("netdev, active", [
    (1500, 1024), (4191, 2048), (4192, 4096), (9000, 4096)])
def test_the_active_mtu_follows_the_netdev(lab, netdev, active):
    with network.mtu(lab[0], netdev):
        assert f"active_mtu: {active} " in " ".join(lab[0].run("ibv_devinfo").stdout.split())


def test_rdma_cm_takes_the_smaller_mtu_from_the_client(lab):
    with network.mtu(lab[CLIENT], 1500):
        rping(size=512).run(lab[SERVER], lab[CLIENT])
        rping(size=8192).run(lab[SERVER], lab[CLIENT])


def test_rdma_cm_with_the_smaller_mtu_on_the_server(lab):
    with network.mtu(lab[SERVER], 1500):
        rping(size=512).run(lab[SERVER], lab[CLIENT])

        large = rping(size=8192)
        with network.growth(network.port_counters, lab[SERVER]) as moved:
            server = lab[SERVER].start(large.server)
            lab[SERVER].wait_for_rdma_cm()
            client = lab[CLIENT].start(f"{large.client} {lab[SERVER].address}")
            server.wait_for_output("cq completion failed")
    assert moved["rx_bad_length"] > 0
    assert "ping data" not in client.kill().stdout


def test_lowering_the_mtu_under_a_connection_fails_it(lab):
    with network.growth(network.counters, lab[CLIENT]) as moved:
        before = network.counters(lab[SERVER])["rx_write_requests"]
        processes = traffic.start(lab, ops=["write"], sizes=[8192], one_way=True, rounds=10**9,
                                  ack_timeout=16)
        lab[SERVER].wait_until(
            f"[ $(cat {network.PORT}/hw_counters/rx_write_requests) -gt {before} ]")
        with network.mtu(lab[CLIENT], 1500):
            summaries = traffic.reports(processes)
    assert summaries[CLIENT]["status"] == "transport retry counter exceeded"
    assert moved["tx_no_path"] > 0
