# SPDX-License-Identifier: GPL-2.0-only
"""Every GID carries traffic in its own RoCE version, also while addresses come and go."""

import contextlib
import ipaddress

import pytest

from lib import network
from lib.cluster import on
from lib.labs import PLAIN
from lib.peers import run_on_both
from lib.tools import TCP_PORT, Tool
from lib.traffic import exchange

pytestmark = on(PLAIN)

ABSENT_GATEWAY = "192.0.2.99"


def gid_table(node):
    """Return each slot that sysfs shows in use, by its address and RoCE version."""
    lines = node.run(f"""cd {network.PORT}/gid_attrs/types
        for slot in *; do
            read -r type <$slot && read -r gid <../../gids/$slot && echo $slot $gid $type
        done 2>/dev/null || true""").stdout.splitlines()
    table = {}
    for slot, gid, *_, version in map(str.split, lines):
        address = ipaddress.IPv6Address(gid)
        table[str(address.ipv4_mapped or address), int(version[1:])] = int(slot)
    assert len(table) == len(lines)
    return table


def pingpong(slot):
    return f"ibv_rc_pingpong -d $ROCE_DEV -g {slot} -c -e -n 10"


def test_every_gid_carries_traffic(lab):
    link_local = network.link_local(lab)
    with network.ipv6(lab) as ipv6:
        kinds = [link_local, [node.address for node in lab.nodes], ipv6]
        tables = [gid_table(node) for node in lab.nodes]
        for addresses in kinds:
            for version in (1, 2):
                slots = [table.pop((own, version)) for table, own in zip(tables, addresses)]
                Tool(*map(pingpong, slots), "^10 iters in", rdma_cm=False).run(lab[0], lab[1])
                exchange(lab, addresses=addresses, version=version, ud=True, sizes=[1, 4096])
        assert tables == [{}, {}]


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("prefix", ["203.0.113.", "2001:db8:1::"], ids=["ipv4", "ipv6"])
def test_a_gid_with_no_route_to_it_is_refused(lab, prefix, version):
    with contextlib.ExitStack() as stack:
        slots = []
        for host, node in enumerate(lab.nodes, start=1):
            where = f"{prefix}{host} dev $ROCE_NETDEV"
            stack.enter_context(network.changed(node, f"ip address add {where}",
                                                f"ip address del {where}"))
            if "." in prefix:
                # With no route at all, the kernel would look for the peer on the link.
                route = f"{prefix}0/24 via {ABSENT_GATEWAY}"
                stack.enter_context(network.changed(node, f"ip route add {route}",
                                                    f"ip route del {route}"))
            slots.append(network.gid_index(node, f"{prefix}{host}", version))
        server = lab[0].start(pingpong(slots[0]))
        lab[0].wait_for_tcp(TCP_PORT)
        assert lab[1].run(f"{pingpong(slots[1])} {lab[0].address}", check=False).status == 1
        assert "Failed to modify QP to RTR" in server.wait(check=False).stderr


def test_gid_churn(lab):
    run_on_both(lab, [f"roce-churn 203.0.113.{host}" for host in (1, 2)])
    exchange(lab)
