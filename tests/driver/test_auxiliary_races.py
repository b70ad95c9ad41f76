# SPDX-License-Identifier: GPL-2.0-only
"""The auxiliary drivers come and go while the card is reset or removed, with lockdep watching."""

import pytest

from lib.card import LOAD, SUSPEND_DEVICES, Card
from lib.cluster import on
from lib.debug_kernel import assert_checkers_on, assert_nothing_mapped
from lib.labs import DEBUG
from lib.traffic import exchange

pytestmark = pytest.mark.soak

ROUNDS = 3
STOP = "/tmp/stop-rebinding"


def rebind(card, client):
    """Print a line for each binding. One may be refused, as the card is halted or has gone."""
    return card.node.start(f"""
        set +e
        until [ -e {STOP} ]; do
            {card.unbind_client(client)}
            {card.bind_client(client)} && echo bound
            sleep 0.2
        done 2>/dev/null""")


@on(DEBUG)
@pytest.mark.parametrize("clients", [["rdma"], ["rdma", "eth"]], ids=["rdma", "both"])
def test_binding_meets_each_reset_and_removal(lab, clients):
    node, card = lab[0], Card(lab[0])
    node.run(f"rm -f {STOP}")
    loops = [rebind(card, client) for client in clients]
    for _ in range(ROUNDS):
        with card.recovering():
            node.fault("fatal")
        for command in (card.reset, SUSPEND_DEVICES, f"{card.unbind} && {card.bind}",
                        f"rmmod roce_nic && {LOAD}"):
            loops[-1].wait_for_more("bound")
            node.run(command)
            assert card.diagnosis()["state"] == "running"
    node.run(f"touch {STOP}")
    for loop in loops:
        loop.wait(check=False)

    node.run(card.unbind)
    assert_nothing_mapped(node)
    assert_checkers_on(node)
    node.run(f"{card.bind} && roce-port-up")
    exchange(lab, sizes=[100])
