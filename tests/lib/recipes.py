# SPDX-License-Identifier: GPL-2.0-only
"""Runs the named blocks of Documentation/applications.rst, so that the manual is what is tested."""

import contextlib
import re
import shutil

import pytest

from roce_dev import manual
from roce_lab.host import cache

MTU = 4096
BLOCKS = manual.blocks("applications")

both_ways = pytest.mark.parametrize("exchanged", [False, True], ids=["serves", "is-client"])


class Roles:
    """The manual's node0 as server and its node1 as client, or with the two exchanged."""

    def __init__(self, lab, exchanged=False):
        self.server, self.client = reversed(lab.nodes) if exchanged else lab.nodes
        self._names = {lab[0].name: self.server.name, lab[0].address: self.server.address,
                       lab[1].name: self.client.name, lab[1].address: self.client.address}
        shutil.copytree(cache.CHECKOUT / "examples", lab.folder / "examples", dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns("build"))

    def __call__(self, block, **variables):
        """Return a block as a command, which stops at the first line that fails."""
        text = re.sub("|".join(map(re.escape, self._names)),
                      lambda match: self._names[match[0]], BLOCKS[block])
        return ["env", *(f"{name}={value}" for name, value in variables.items()),
                "stdbuf", "-oL", "sh", "-ec", text]


def received(node):
    """Return the name of the file that counts what a node's RDMA device has received."""
    name = "rcvd_pkts" if node.nic == "rxe" else "roce_rx_packets"
    return f"/sys/class/infiniband/$ROCE_DEV/ports/1/hw_counters/{name}"


def packets(node):
    return int(node.run(f"cat {received(node)}").stdout)


@contextlib.contextmanager
def carried_by_rdma(*nodes, size):
    """Require that each node's RDMA device receives enough packets to hold so many bytes."""
    before = [packets(node) for node in nodes]
    yield
    for node, count in zip(nodes, before):
        assert packets(node) - count >= size / MTU, f"{node.name} got its data in another way"
