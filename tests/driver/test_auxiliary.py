# SPDX-License-Identifier: GPL-2.0-only
"""The Ethernet and RDMA drivers are unbound and bound by themselves, while the core stays."""

import json

from lib import dcb, ethtool, network
from lib.card import SUSPEND_DEVICES, Card
from lib.cluster import on
from lib.debug_kernel import DEBUGFS, allocations_can_fail, assert_nothing_mapped
from lib.labs import DEBUG
from lib.traffic import exchange

NETDEV = "cd /sys/class/net/$ROCE_NETDEV; cat ifindex carrier_changes"
NO_SYSFS_FILES = ("cd /sys/kernel/slab; echo 0 | tee */failslab >/dev/null; "
                  "echo 1 >kernfs_node_cache/failslab")
FAILSLAB = (f"cd {DEBUGFS}/failslab; "
            "echo {} >task-filter; echo {} >times; echo {} >probability")


def reset_in_each_way(card):
    """Yield after a failure, a reset through sysfs and a suspend."""
    with card.recovering():
        card.node.fault("fatal")
    yield
    for command in (card.reset, SUSPEND_DEVICES):
        card.node.run(command)
        assert card.diagnosis()["state"] == "running"
        yield


def ping(lab):
    network.await_carrier(lab[0], 1)
    lab[0].wait_until(f"ping -c 1 -W 1 {lab[1].address}")


@on(DEBUG)
def test_the_netdev_lives_on_without_rdma(lab):
    node, card = lab[0], Card(lab[0])
    netdev, device, health = node.run(NETDEV).stdout, card.rdma_device(), card.health()
    node.run(card.unbind_client("rdma"))
    assert card.interfaces() == {"net"}

    node.fault("commands refuse", "nth=1")
    assert node.run(card.bind_client("rdma"), check=False).status
    network.ping(node, lab[1].address)
    assert (node.run(NETDEV).stdout, card.health()) == (netdev, health)

    for _ in reset_in_each_way(card):
        assert card.interfaces() == {"net"}
        ping(lab)
    node.run(f"{card.bind_client('rdma')} && roce-port-up")
    assert card.rdma_device()[:2] == device[:2]
    exchange(lab, sizes=[100])


@on(DEBUG)
def test_unbinding_ethernet_leaves_only_devlink(lab):
    node, card = lab[0], Card(lab[0])
    devlink = f"pci/{card.address}"
    parameter = f"devlink dev param set {devlink} name dcqcn_cnp_dscp cmode runtime value"

    def ports():
        return json.loads(node.run("devlink -j port show").stdout)["port"]

    assert ports()[f"{devlink}/0"]["netdev"] == node.env("ROCE_NETDEV")
    # udev would add this to the netdev's name.
    assert node.run("cat /sys/class/net/$ROCE_NETDEV/phys_port_name", check=False).status
    usual, defaults = dcb.parameters(node)["dcqcn_cnp_dscp"], dcb.everything(node)
    node.run(f"{dcb.command('pfc set prio-pfc 5:on')} && {dcb.command(dcb.MAPPED)} && "
             "ethtool -s $ROCE_NETDEV autoneg off speed 10000")

    node.run(f"{card.unbind_client('eth')} && {parameter} 63")
    assert (card.interfaces(), ports()) == (set(), {})
    node.run(f"{card.bind_client('eth')} && roce-port-up")
    assert dcb.parameters(node)["dcqcn_cnp_dscp"] == 63
    node.run(f"{parameter} {usual}")
    assert dcb.everything(node) == defaults
    assert ethtool.fields(node)["Speed"] == "800000Mb/s"

    node.run(card.unbind_client("eth"))
    for _ in reset_in_each_way(card):
        assert card.interfaces() == set()
    assert "not supported" in node.run(f"devlink dev reload {devlink}", check=False).stderr
    node.run(f"{card.bind_client('eth')} && roce-port-up")
    exchange(lab, sizes=[100])


@on(DEBUG)
def test_a_halted_card_lets_drivers_go_but_takes_none(lab):
    node, card = lab[0], Card(lab[0])
    for client in ("rdma", "eth"):
        card.devlink("set", "auto_recover", "false")
        node.fault("fatal")
        card.await_health("error")
        node.run(card.unbind_client(client))
        assert node.run(card.bind_client(client), check=False).status
        card.devlink("recover")
        assert card.interfaces() == ({"net"} if client == "rdma" else set())

        node.run(card.unbind)
        assert_nothing_mapped(node)
        assert "roce_nic" not in node.run("ls /sys/bus/auxiliary/devices").stdout
        node.run(f"{card.bind} && roce-port-up")
    exchange(lab, sizes=[100])


@on(DEBUG)
def test_a_restart_goes_on_without_an_rdma_driver_that_does_not_come_back(lab):
    """An RDMA device that moved on a halted card is registered anew, which alone needs sysfs."""
    node, card = lab[0], Card(lab[0])
    node.wait_until("rdma system set netns exclusive")
    card.devlink("set", "auto_recover", "false")
    before = card.health()
    node.fault("fatal")
    card.await_health("error")
    node.run("ip netns add away; rdma dev set $ROCE_DEV netns away")

    with (allocations_can_fail(node),
          network.changed(node, f"{NO_SYSFS_FILES}; {FAILSLAB.format('Y', -1, 100)}",
                          FAILSLAB.format("N", 1, 0))):
        recover = node.run("echo 1 >/proc/self/make-it-fail; "
                           f"exec devlink health recover pci/{card.address} reporter device",
                           check=False)
        assert "did not come back" in recover.stderr
    card.await_recovery(before)
    assert "unbinding roce_nic.rdma.0" in node.console()
    assert card.interfaces() == {"net"}
    ping(lab)

    card.devlink("set", "auto_recover", "true")
    node.run("ip netns del away")
    node.wait_until("rdma system set netns shared")
    node.run(f"{card.bind_client('rdma')} && roce-port-up")
    exchange(lab, sizes=[100])
