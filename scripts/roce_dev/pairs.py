# SPDX-License-Identifier: GPL-2.0-only
"""Runs a stock tool's server on node0 and its client on node1."""

from roce_lab.cluster import Cluster
from roce_lab.initramfs import address
from roce_lab.report import LabError

SECONDS = 300
_LISTENING = ("until ss -Htln | grep -q . || rdma resource show cm_id | grep -q LISTEN; "
              "do sleep 0.05; done")


def rping(count: int) -> tuple[str, str]:
    """Return the server's and the client's command."""
    return f"rping -s -a {address(0)} -C {count}", f"rping -c -a {address(0)} -C {count} -V -v"


def perftest(tool: str, flags: str) -> tuple[str, str]:
    """Return the server's and the client's command."""
    server = f"{tool} -F -d $ROCE_DEV -x $ROCE_GID {flags}"
    return server, f"{server} {address(0)}"


def between(lab: Cluster, server: str, client: str) -> str:
    """Return the client's output, or raise LabError with what both sides printed."""
    printed = [bytearray(), bytearray()]
    serving, listening = (
        lab.nodes[0].agent.spawn(["sh", "-c", line], printed[0].extend, printed[0].extend)
        for line in (server, _LISTENING))
    while listening.wait(0.1) is None and serving.status is None:
        pass
    if serving.status is None:
        calling = lab.nodes[1].agent.spawn(["sh", "-c", client], printed[1].extend,
                                           printed[1].extend)
        if calling.wait(SECONDS) == 0 and serving.wait(SECONDS) == 0:
            return printed[1].decode(errors="replace")
    raise LabError("\n".join([f"`{client}` failed", *lab.troubles(), *(
        f"[node{node}] {line}" for node, text in enumerate(printed)
        for line in text.decode(errors="replace").splitlines())]))
