# SPDX-License-Identifier: GPL-2.0-only
"""Reads and changes the network settings of guests."""

import contextlib
import ipaddress
import json

MTU = 4200      # what the lab sets
PORT = "/sys/class/infiniband/$ROCE_DEV/ports/1"
VLAN_ID = 100
VLAN_DEVICE = "tagged"


def counters(node):
    """Return the RDMA port's counters."""
    return json.loads(node.run("rdma -j statistic show link $ROCE_DEV/1").stdout)[0]


def port_counters(node):
    """Return the counters of `ethtool -S`."""
    lines = node.run("ethtool -S $ROCE_NETDEV").stdout.splitlines()[1:]
    return {name.strip(): int(value) for name, value in (line.split(":") for line in lines)}


def standard_counters(node):
    """Return those that the InfiniBand specification gives every port."""
    lines = node.run(f"cd {PORT}/counters && grep . *").stdout.splitlines()
    return {name: int(value) for name, value in (line.split(":") for line in lines)}


@contextlib.contextmanager
def growth(read, node):
    """Yield a dict that holds, after the block, how far each of read(node) has moved."""
    before, moved = read(node), {}
    yield moved
    moved.update({name: value - before.get(name, 0) for name, value in read(node).items()
                  if isinstance(value, int)})


def await_port(node, state):
    node.wait_until(f"grep -q {state} {PORT}/state")


def mac(node):
    return node.run("cat /sys/class/net/$ROCE_NETDEV/address").stdout.strip()


def gid_of(address):
    """Return the GID of an IP address, as sysfs spells it."""
    packed = ipaddress.ip_address(address).packed
    return (bytes(10) + b"\xff\xff" + packed)[-16:].hex(":", 2)


def gid_slots(address):
    """Return a command that prints the table's slots with an address, and fails if none has."""
    return f"grep -ls {gid_of(address)} {PORT}/gids/* | grep -o '[0-9]*$'"


def gid_index(node, address, version=2):
    """Return the index of an address's GID for a RoCE version, once the kernel has added it."""
    return int(node.run(f"""while :; do
        slot=-1
        while [ -e {PORT}/gids/$((slot += 1)) ]; do
            read -r gid <{PORT}/gids/$slot && [ $gid = {gid_of(address)} ] &&
                read -r type <{PORT}/gid_attrs/types/$slot &&
                [ "${{type#*RoCE }}" = v{version} ] && echo $slot && exit
        done
        sleep 0.05
    done""").stdout)


def link_local(lab):
    """Return each node's link-local address."""
    return [json.loads(node.run("ip -j -6 address show dev $ROCE_NETDEV scope link").stdout)
            [0]["addr_info"][0]["local"] for node in lab.nodes]


@contextlib.contextmanager
def changed(node, do, undo):
    """Run one command before the block and one after it.

    A failure skips the second: the cluster is then booted anew.
    """
    node.run(do)
    yield
    node.run(undo)


@contextlib.contextmanager
def cm_default(node, name, value):
    """Change rdma_cm's default_roce_mode or default_roce_tos."""
    device = "/sys/kernel/config/rdma_cm/$ROCE_DEV"
    setting = f"{device}/ports/1/default_roce_{name}"
    usual = node.run(f"modprobe rdma_cm; mkdir {device}; cat {setting}").stdout.strip()
    with changed(node, f"echo '{value}' >{setting}", f"echo '{usual}' >{setting}; rmdir {device}"):
        yield


def ping(node, address, flags="", count=1):
    """Wait for so many echoes. With -W instead, ping would give the last one only milliseconds."""
    node.run(f"ping -q -c {count} -w 60 {flags} {address}")


def mtu(node, size):
    setting = "ip link set $ROCE_NETDEV mtu"
    return changed(node, f"{setting} {size}", f"{setting} {MTU}")


@contextlib.contextmanager
def ipv6(lab):
    """Give each node a global IPv6 address, and yield these."""
    addresses = ["2001:db8::1", "2001:db8::2"]
    with contextlib.ExitStack() as stack:
        for node, address in zip(lab.nodes, addresses):
            where = f"{address}/64 dev $ROCE_NETDEV"
            stack.enter_context(changed(node, f"ip address add {where} nodad",
                                        f"ip address del {where}"))
            gid_index(node, address)
        yield addresses


@contextlib.contextmanager
def vlan(lab):
    """Give each node an address on a VLAN, and yield these. The block may delete the VLAN."""
    addresses = ["198.51.100.1", "198.51.100.2"]
    with contextlib.ExitStack() as stack:
        for node, address in zip(lab.nodes, addresses):
            stack.enter_context(changed(
                node,
                f"ip link add link $ROCE_NETDEV name {VLAN_DEVICE} up type vlan id {VLAN_ID} && "
                f"ip address add {address}/24 dev {VLAN_DEVICE}",
                f"[ ! -e /sys/class/net/{VLAN_DEVICE} ] || ip link del {VLAN_DEVICE}"))
            gid_index(node, address)
        yield addresses


def inject(node, frames):
    """Send scapy frames from a node. They have been dealt with when this returns."""
    node.run(f"roce-inject $ROCE_NETDEV {' '.join(bytes(frame).hex() for frame in frames)}")
    # The link keeps frames in order, so an echo comes back only after them.
    ping(node, f"node{1 - int(node.name[-1])}")


def await_carrier(node, up):
    node.wait_until(f"grep -qx {up:d} /sys/class/net/$ROCE_NETDEV/carrier")
