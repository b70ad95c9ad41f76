# SPDX-License-Identifier: GPL-2.0-only
"""Runs ethtool on a guest's port, and follows what the driver logs."""

import contextlib
import json

from lib import network

KEY = bytes(range(7, 247, 6))


def command(line):
    """Return the shell for a line such as "-G rx 64", with the port behind the option."""
    option, _, rest = line.partition(" ")
    return f"ethtool {option} $ROCE_NETDEV {rest}"


def run(node, line, check=True):
    return node.run(command(line), check=check)


def show(node, options=""):
    return json.loads(node.run(f"ethtool -j {options} $ROCE_NETDEV").stdout)[0]


def fields(node, option=""):
    """Return the "name: value" lines of an answer. Of two with one name, the last counts."""
    lines = node.run(f"ethtool {option} $ROCE_NETDEV").stdout.splitlines()
    return {name.strip(): value.strip()
            for name, _, value in (line.partition(":") for line in lines)}


def register(node, offset):
    return int(node.run(f"{command('-d raw on')} | od -An -tu4 -j{offset} -N4").stdout)


def setting(node, do, undo):
    return network.changed(node, command(do), command(undo))


def known_key(node):
    """The driver's own RSS key is random, and may put any few flows on one queue."""
    old = bytes(show(node, "-x")["rss-hash-key"])
    return setting(node, f"-X hkey {KEY.hex(':')}", f"-X hkey {old.hex(':')}")


@contextlib.contextmanager
def logged(node, text):
    """Wait, after the block, until the kernel has logged a text once more."""
    count = f"dmesg | grep -cF '{text}'"
    before = int(node.run(count, check=False).stdout)
    yield
    node.wait_until(f"[ $({count}) -gt {before} ]")
