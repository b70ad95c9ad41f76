# SPDX-License-Identifier: GPL-2.0-only
"""The devlink health reporter, what survives a reset, and resets that go wrong."""

import json

from lib import ethtool, network
from lib.card import Card
from lib.cluster import on
from lib.debug_kernel import assert_nothing_mapped
from lib.labs import DEBUG
from lib.tools import TOOLS
from lib.traffic import exchange
from lib.waiting import until

FATAL, READY = 2, 1     # the status register
REG_VLAN_FILTER = 0x3800
LATE_ADDRESS = "192.0.2.99"
ADD_VLAN = "ip link add link $ROCE_NETDEV name"


def fail_and_recover(card):
    with card.recovering():
        card.node.fault("fatal")


def await_error(card, before):
    card.await_health(f"error error {before['error'] + 1} recover {before['recover']}")


@on(DEBUG)
def test_a_failure_waits_for_the_administrator_if_told_to(lab):
    card = Card(lab[0])
    card.devlink("dump clear")
    card.devlink("set", "auto_recover", "false")
    before, device = card.health(), card.rdma_device()
    poller = lab[0].start("ROCE_ALONE=1 exec roce-outlive")
    poller.wait_for_output("progress")

    lab[0].fault("fatal")
    await_error(card, before)
    assert card.diagnosis()["state"] == "halted"
    assert card.rdma_device() == device
    dump = json.loads(card.devlink("dump show").stdout)
    assert (dump["reason"], dump["registers"]["status"]) == ("fatal error 3", FATAL)
    assert dump["commands_posted"] == dump["registers"]["cmdq_producer"] > 0

    # The first attempt cannot make a ring, nor destroy the one before. That failure is history.
    lab[0].fault("commands refuse nth=8 count=2")
    card.devlink("recover")
    poller.wait_for_output("lost")
    diagnosis = card.diagnosis()
    assert (diagnosis["state"], diagnosis["registers"]["status"]) == ("running", READY)
    assert "did not destroy" in diagnosis["last_failure"]
    lab[0].run("roce-port-up")
    health = card.health()
    assert (health["state"], health["error"]) == ("healthy", before["error"] + 1)
    card.devlink("set", "auto_recover", "true")


@on(DEBUG)
def test_a_restart_is_tried_three_times(lab):
    node, card = lab[0], Card(lab[0])
    refused = node.fault("status")["commands_refused"]
    node.fault("commands refuse count=2")
    fail_and_recover(card)

    node.run(f"{ADD_VLAN} gone type vlan id 1 && {ADD_VLAN} kept type vlan id 2")
    before = card.health()
    node.fault("commands refuse count=1000")
    node.fault("fatal")
    await_error(card, before)
    until(lambda: "device left halted" in node.console())
    assert card.diagnosis()["state"] == "halted"
    network.await_port(node, "DOWN")
    assert "Failed to open device" in node.run("ibv_devinfo", check=False).stderr
    assert node.fault("status")["commands_refused"] == refused + 2 + 3
    assert "did not come back" in card.devlink("recover", check=False).stderr
    node.run(f"ip link del gone && ip address add {LATE_ADDRESS}/32 dev $ROCE_NETDEV")

    node.fault("clear")
    card.devlink("recover")
    assert card.health()["state"] == "healthy"
    assert ethtool.register(node, REG_VLAN_FILTER) & 0b110 == 0b100
    TOOLS["rping"].run(node, lab[1], LATE_ADDRESS)
    node.run(f"ip link del kept && ip address del {LATE_ADDRESS}/32 dev $ROCE_NETDEV")


@on(DEBUG)
def test_names_and_settings_survive_in_the_device(lab):
    node, card = lab[0], Card(lab[0])
    name = node.env("ROCE_DEV")
    priority = "dev $ROCE_NETDEV dscp-prio 0:4"
    coalescing = "ethtool -C $ROCE_NETDEV rx-usecs"
    with (network.vlan(lab) as addresses,
          network.changed(node, f"dcb app add {priority}", f"dcb app del {priority}")):
        usual = json.loads(node.run("ethtool --json -c $ROCE_NETDEV").stdout)[0]["rx-usecs"]
        node.run(f"{coalescing} 37 && rdma dev set {name} name renamed")
        fail_and_recover(card)
        assert card.rdma_device()[0] == "renamed"
        assert "rx-usecs:\t37" in node.run("ethtool -c $ROCE_NETDEV").stdout
        node.run(f"{coalescing} {usual} && rdma dev set renamed name {name}")

        # Large packets on the VLAN need the MTU, both filters and the GIDs to be back.
        with network.growth(network.port_counters, node) as moved:
            exchange(lab, addresses=addresses, sizes=[8192])
        assert moved["tx_prio4_packets"] > 0
    node.run("roce-port-up")


@on(DEBUG)
def test_unbinding_meets_a_recovery_at_any_point(lab):
    node, card = lab[0], Card(lab[0])
    for delay in (0, 0.1, 0.3):
        node.run(f"roce-fault garbage ones && sleep {delay} && {card.unbind}")
        assert_nothing_mapped(node)
        node.run(f"{card.bind} && roce-port-up")
    exchange(lab)
