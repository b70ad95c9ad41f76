# SPDX-License-Identifier: GPL-2.0-only
"""What an operator set on the RDMA device, and its listeners, outlast a reset and system sleep."""

import contextlib
import json

from lib import dcb, network
from lib.card import SUSPEND_DEVICES, Card
from lib.cluster import on
from lib.labs import PLAIN
from lib.tools import rping
from lib.traffic import exchange
from lib.workloads import Users

CGROUPS = "/tmp/cgroups"
AUTO_BIND = "rdma statistic qp set link $ROCE_DEV/1 auto"
SETTINGS = f"""cat /sys/kernel/config/rdma_cm/$ROCE_DEV/ports/1/* {CGROUPS}/few/rdma.max
    rdma dev show; rdma statistic qp mode; cat {network.PORT}/hw_counters/lifespan
    grep -v '0000:0000$' {network.PORT}/gids/*"""


def fail(card):
    with card.recovering():
        card.node.fault("fatal")


EVENTS = {
    "failure": fail,
    "reset": lambda card: card.node.run(card.reset),
    "suspend": lambda card: card.node.run(SUSPEND_DEVICES),
}


@contextlib.contextmanager
def operators_settings(node):
    tos = "/sys/kernel/config/rdma_cm/$ROCE_DEV/ports/1/default_roce_tos"
    with (network.cm_default(node, "mode", "IB/RoCE v1"),
          network.changed(node, f"echo {dcb.TOS} >{tos}", f"echo 0 >{tos}"),
          network.changed(node, f"{AUTO_BIND} type on", f"{AUTO_BIND} off"),
          network.changed(node, f"""mkdir -p {CGROUPS}; mount -t cgroup2 none {CGROUPS}
              cd {CGROUPS}; echo +rdma >cgroup.subtree_control; mkdir few
              echo $ROCE_DEV hca_handle=3 >few/rdma.max""",
                          # Linux forgets the limit of a cgroup that goes, and crashes over it
                          # when the device does.
                          f"""echo $ROCE_DEV hca_handle=max >{CGROUPS}/few/rdma.max
              rmdir {CGROUPS}/few; umount {CGROUPS}""")):
        yield


@on(PLAIN)
def test_settings_and_counts_stay(lab):
    node, card = lab[0], Card(lab[0])
    exchange(lab, sizes=[100])
    with operators_settings(node):
        settings, counts = node.run(SETTINGS).stdout, network.standard_counters(node)
        for event in EVENTS.values():
            event(card)
            assert node.run(SETTINGS).stdout == settings
    assert network.standard_counters(node)["port_rcv_data"] == counts["port_rcv_data"] > 0


@on(PLAIN)
def test_a_server_goes_on_listening_and_stays_in_its_class(lab):
    """librdmacm never opens the device a second time."""
    node, card, tool = lab[0], Card(lab[0]), rping(count=20)
    server = lab[0].start(f"{tool.server} -P")
    node.wait_for_rdma_cm()
    with dcb.configured([node], dcb.MAPPED), network.cm_default(node, "tos", dcb.TOS):
        for event in (lambda card: None, *EVENTS.values()):
            event(card)
            network.await_port(lab[1], "ACTIVE")
            lab[1].run(f"{tool.client} {node.address}")
            node.wait_until("! rdma resource show qp | grep -q 'type RC'")
        server.kill()
        with network.growth(network.port_counters, node) as moved:
            tool.run(lab[1], node)
    assert moved["tx_prio3_packets"] >= 20


@on(PLAIN)
def test_a_peer_is_told_when_a_reset_has_ended_its_connection(lab):
    server = lab[0].start("rping -s -a ::")
    lab[0].wait_for_rdma_cm()
    client = lab[1].start(f"stdbuf -oL rping -c -v -a {lab[0].address}")
    client.wait_for_output("rdma-ping-1:")
    lab[1].run(Card(lab[1]).reset)
    assert client.wait(check=False).status
    server.wait_for_output("DISCONNECT")


@on(PLAIN)
def test_a_counter_set_carries_on(lab):
    def received():
        found, = json.loads(node.run("rdma -j statistic qp show link $ROCE_DEV/1").stdout)
        return found["roce_rx_packets"]

    node = lab[0]
    with network.changed(node, f"{AUTO_BIND} type on", f"{AUTO_BIND} off"):
        users = Users(node, lab[1])
        before = received()
        node.run(Card(node).reset)
        assert received() >= before > 0
        users.victim.wait_for_output("lost")
        assert "works again" in users.stop()
