# SPDX-License-Identifier: GPL-2.0-only
"""`roce-lab run`: boot, run one command on every node, shut down."""

import functools
import time
from collections.abc import Sequence
from pathlib import Path

from . import cluster
from .options import Options
from .output import Lines
from .report import say

TIMED_OUT = 124


def on_all(lab: cluster.Cluster, argv: Sequence[str], last: bool = True) -> int:
    """Run a command on every node with labelled output, and return the first failing status.

    Once a node's last command has ended, roce-barrier fails on the others.
    """
    timeout = lab.options.timeout
    started = time.monotonic()
    sinks = [(Lines(node.name, 1), Lines(node.name, 2)) for node in lab.nodes]
    commands = [
        node.agent.spawn(argv, *sinks[index],
                         ended=functools.partial(lab.barrier.retire, index) if last else None)
        for index, node in enumerate(lab.nodes)]
    # A peer would wait for ever for a guest that has died.
    while (waiting := [command for command in commands if command.status is None]) and all(
            node.agent.alive for node in lab.nodes):
        if timeout and time.monotonic() - started > timeout:
            break
        waiting[0].wait(0.1)
    for output, errors in sinks:
        output.flush()
        errors.flush()

    if not all(node.agent.alive for node in lab.nodes):
        return 1
    statuses = [command.status for command in commands]
    for node, status in zip(lab.nodes, statuses):
        if status is None:
            say(f"{node.name}'s command was still running after {timeout:g} s")
        elif status:
            say(f"{node.name}'s command ended with status {status}")
    return TIMED_OUT if None in statuses else next(filter(None, statuses), 0)


def summary(lab: cluster.Cluster) -> list[str]:
    """Return what there is to say about a cluster that has shut down."""
    lines = [f"wire: {lab.wire_counts}"] if lab.options.impairments else []
    return lines + ([f"capture: {lab.options.pcap}"] if lab.options.pcap else [])


def run(options: Options, argv: Sequence[str]) -> int:
    """Return 0 only if every command did and no kernel complained."""
    with cluster.boot(options, Path.cwd()) as lab:
        status = on_all(lab, argv)
        troubles = lab.troubles()
    for line in troubles + summary(lab):
        say(line)
    return status or int(bool(troubles))
