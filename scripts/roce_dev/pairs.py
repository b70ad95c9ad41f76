# SPDX-License-Identifier: GPL-2.0-only
"""Runs a stock tool's server on node0 and its client on another node."""

import re
import time
from collections.abc import Mapping

from roce_lab.base.report import LabError
from roce_lab.guests.agent import Command
from roce_lab.guests.cluster import Cluster

SECONDS = 300
DEVICE = "-d $ROCE_DEV -x $ROCE_GID"
_LISTENING = ('until [ "$({ ss -Htln; rdma resource show cm_id; } | grep -c LISTEN)" -ge %d ]; '
              "do sleep 0.05; done")


def rping(count: int) -> tuple[str, str]:
    """Return the server's and the client's command."""
    return f"rping -s -a node0 -C {count}", f"rping -c -a node0 -C {count} -V -v"


def perftest(tool: str, flags: str, device: str = DEVICE) -> tuple[str, str]:
    """Return the server's and the client's command."""
    server = f"{tool} -F {device} {flags}"
    return server, f"{server} node0"


def column(report: str, title: str) -> float:
    """Return a figure from perftest's table."""
    # Its standard deviation can be nan.
    table = re.search(r"(?m)^ *(#bytes.*)\n(?:.*[a-z].*\n)*?( *\d(?:[\d. \t]|-?nan)*)$", report)
    if table:
        titles = re.findall(r"#\w+|\S[^\]]*\]", table[1])
        if value := dict(zip(titles, table[2].split())).get(title):
            return float(value)
    raise LabError(f"perftest printed no {title}:\n{report}")


def into_node0(lab: Cluster, pairs: Mapping[int, tuple[str, str]]) -> list[str]:
    """Run each node's pair at once. Return the clients' output, or raise LabError with it all."""
    printed = {node: bytearray() for node in (0, *pairs)}

    def start(node: int, line: str) -> Command:
        sink = printed[node].extend
        return lab.nodes[node].agent.spawn(["sh", "-c", line], sink, sink)

    servers = [start(0, server) for server, _ in pairs.values()]
    listening = start(0, _LISTENING % len(servers))
    deadline = time.monotonic() + SECONDS
    while all(server.status is None for server in servers) and time.monotonic() < deadline:
        if listening.wait(0.1) is not None:
            clients = [start(node, client) for node, (_, client) in pairs.items()]
            if all(command.wait(SECONDS) == 0 for command in clients + servers):
                return [printed[node].decode(errors="replace") for node in pairs]
            break
    raise LabError("\n".join([
        " or ".join(f"`{client}`" for _, client in pairs.values()) + " failed", *lab.troubles(),
        *(f"[node{node}] {line}" for node, text in printed.items()
          for line in text.decode(errors="replace").splitlines())]))


def between(lab: Cluster, server: str, client: str) -> str:
    """Run one pair, with its client on node1."""
    return into_node0(lab, {1: (server, client)})[0]


def on_node(lab: Cluster, node: int, script: str) -> str:
    """Run a script, which stops at its first failure, and return its standard output."""
    output, errors = bytearray(), bytearray()
    command = lab.nodes[node].agent.spawn(["sh", "-ec", script], output.extend, errors.extend)
    if command.wait(SECONDS) != 0:
        raise LabError("\n".join([f"`{script.strip()}` failed on node{node}", *lab.troubles(),
                                  (output + errors).decode(errors="replace")]))
    return output.decode(errors="replace")
