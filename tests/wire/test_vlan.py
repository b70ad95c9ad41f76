# SPDX-License-Identifier: GPL-2.0-only
"""RDMA over a VLAN device. test_capture.py checks the tags."""

from lib import network
from lib.cluster import on
from lib.labs import PLAIN, RXE
from lib.tools import TOOLS, rping
from lib.traffic import EDGE_SIZES, exchange

pytestmark = on(PLAIN, RXE)


def test_traffic_on_a_vlan(lab):
    with network.vlan(lab) as addresses:
        TOOLS["rping"].run(lab[0], lab[1], addresses[0])
        TOOLS["rping"].run(lab[1], lab[0], addresses[1])
        exchange(lab, addresses=addresses, sizes=EDGE_SIZES)
        exchange(lab, addresses=addresses, ud=True, sizes=[1, 4096])


def test_deleting_a_vlan_during_traffic(lab):
    endless = rping(size=64, count=10**9)
    with network.vlan(lab) as addresses:
        server = lab[0].start(endless.server)
        lab[0].wait_for_rdma_cm()
        client = lab[1].start(f"{endless.client} {addresses[0]}")
        client.wait_for_output("rdma-ping-20:")

        # This returns only once nothing holds a reference to the netdev.
        lab[0].run(f"ip link del {network.VLAN_DEVICE}")
        lab[0].wait_until(f"! {network.gid_slots(addresses[0])}")
        exchange(lab)
        server.kill()
        assert "data mismatch" not in client.kill().stderr
