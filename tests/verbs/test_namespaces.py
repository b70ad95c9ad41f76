# SPDX-License-Identifier: GPL-2.0-only
"""RDMA from a network namespace that has a macvlan on the port."""

import contextlib
import shlex

from lib import network
from lib.card import Card
from lib.cluster import Node, on
from lib.labs import PLAIN
from lib.tools import TOOLS

pytestmark = on(PLAIN)

NAME = "box"
ADDRESS = "192.0.2.77"
MAC = "02:00:00:00:00:77"


class Namespace(Node):
    """A node whose commands run in the namespace."""

    def __init__(self, lab):
        super().__init__(lab, 0)
        self.address = ADDRESS

    def start(self, command):
        return super().start(f"ip netns exec {NAME} sh -c {shlex.quote(command)}")


@contextlib.contextmanager
def namespace(lab):
    with network.changed(lab[0], f"""
            ip netns add {NAME}
            ip link add link $ROCE_NETDEV name inner address {MAC} netns {NAME} type macvlan
            ip -n {NAME} link set inner up
            ip -n {NAME} address add {ADDRESS}/24 dev inner""", f"ip netns del {NAME}"):
        yield Namespace(lab)


def devices(node):
    return node.run("ls /sys/class/infiniband").stdout.split()


def set_mode(node, mode):
    """The kernel refuses until every deleted namespace is gone."""
    node.wait_until(f"rdma system set netns {mode}")


def use_from(inside, peer):
    network.gid_index(inside, ADDRESS)
    TOOLS["rping"].run(inside, peer)
    TOOLS["rping"].run(peer, inside)
    TOOLS["udaddy"].run(inside, peer)
    # The NIC takes RoCE frames only for the MAC of their GID entry.
    assert MAC in peer.run(f"ip neighbour show {ADDRESS}").stdout


def test_shared_mode_gives_a_namespace_its_own_gids(lab):
    with namespace(lab) as inside:
        use_from(inside, lab[1])
        slot = network.gid_index(inside, ADDRESS)
        assert inside.run(f"cat {network.PORT}/gid_attrs/ndevs/{slot}").stdout == "inner\n"
        TOOLS["rping"].run(lab[0], lab[1])
    lab[0].wait_until(f"! {network.gid_slots(ADDRESS)}")


def test_exclusive_mode_moves_the_device_until_the_namespace_is_deleted(lab):
    node, device, card = lab[0], lab[0].env("ROCE_DEV"), Card(lab[0])
    set_mode(node, "exclusive")
    with namespace(lab) as inside:
        assert (devices(node), devices(inside)) == ([device], [])
        node.run(f"rdma dev set {device} netns {NAME}")
        node.run(card.reset)
        assert (devices(node), devices(inside)) == ([], [device])
        use_from(inside, lab[1])

        # The core cannot start its clients on a halted card, so the recovery has to.
        before = card.health()
        card.devlink("set", "auto_recover", "false")
        node.fault("fatal")
        card.await_health("error")

    node.wait_until(f"[ -e /sys/class/infiniband/{device} ]")
    card.devlink("set", "auto_recover", "true")
    card.devlink("recover")
    card.await_recovery(before)
    set_mode(node, "shared")
    node.run("roce-port-up")
    TOOLS["rping"].run(node, lab[1])
    TOOLS["rping"].run(lab[1], node)
