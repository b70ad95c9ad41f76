# SPDX-License-Identifier: GPL-2.0-only
"""Reads and changes the DCB settings of guests, with the stock tools."""

import contextlib
import json

from lib import network

PRIORITIES = range(8)
DSCP = 26
TOS = DSCP << 2
MAPPED = f"app add dscp-prio {DSCP}:3"
MEMORY = 32 << 20
DEVLINK = "pci/$(basename $(readlink /sys/class/net/$ROCE_NETDEV/device))"
OBJECTS = ["pfc", "ets", "app", "apptrust", "buffer", "maxrate", "dcbx"]
_IDENTITY = " ".join(f"{n}:{n}" for n in PRIORITIES)


def command(line):
    """Return the whole command for a line such as "pfc set prio-pfc 3:on"."""
    name, verb, *rest = line.split()
    return " ".join(["dcb", name, verb, "dev $ROCE_NETDEV", *rest])


def pause(state):
    return f"ethtool -A $ROCE_NETDEV rx {state} tx {state}"


def storm_guard(milliseconds):
    return f"ethtool --set-tunable $ROCE_NETDEV pfc-prevention-tout {milliseconds}"


def set_parameter(name, value):
    return f"devlink dev param set {DEVLINK} name {name} value {value} cmode runtime"


_DEFAULTS = " && ".join([pause("off"), storm_guard(0), *map(command, [
    "pfc set prio-pfc all:off delay 0",
    f"ets set willing off tc-tsa all:strict tc-bw all:0 prio-tc {_IDENTITY}",
    "app flush",
    "apptrust set order dscp pcp",
    f"buffer set prio-buffer {_IDENTITY} buffer-size all:{MEMORY // 8}",
    "maxrate set tc-maxrate all:0"])])


@contextlib.contextmanager
def configured(nodes, *lines):
    """Run dcb lines on some nodes. After the block, all but devlink's settings are the defaults."""
    setting = " && ".join(map(command, lines)) or "true"
    with contextlib.ExitStack() as stack:
        for node in nodes:
            stack.enter_context(network.changed(node, setting, _DEFAULTS))
        yield


def show(node, name, *flags):
    text = node.run(f"dcb -j -N {' '.join(flags)} {name} show dev $ROCE_NETDEV").stdout
    # dcb ends each APP entry with a stray space.
    return json.loads(text.replace('," "]', "]"))


def everything(node):
    """Return every setting, as text."""
    return node.run(" && ".join([
        *(command(f"{name} show") for name in OBJECTS), "ethtool -a $ROCE_NETDEV",
        "ethtool --get-tunable $ROCE_NETDEV pfc-prevention-tout",
        "cat /sys/class/net/$ROCE_NETDEV/mtu"])).stdout


def parameters(node):
    (listing,) = json.loads(node.run("devlink -j dev param show").stdout)["param"].values()
    return {item["name"]: item["values"][0]["value"] for item in listing}


@contextlib.contextmanager
def nic_property(node, name, value):
    usual = node.qmp("qom-get", path="nic", property=name)
    node.qmp("qom-set", path="nic", property=name, value=value)
    yield
    node.qmp("qom-set", path="nic", property=name, value=usual)
