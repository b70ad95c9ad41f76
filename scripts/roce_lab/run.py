# SPDX-License-Identifier: GPL-2.0-only
"""`roce-lab run`: boot, run one command on every node, shut down."""

import time
from collections.abc import Sequence
from pathlib import Path

from . import cluster, junit
from .agent import Command, Sink
from .options import Options
from .output import Lines
from .report import LabError, say

TIMED_OUT = 124


def _both(first: Sink, second: Sink) -> Sink:
    return lambda data: (first(data), second(data))


def on_all(lab: cluster.Cluster, argv: Sequence[str], last: bool = True,
           cases: Sequence[junit.Case] = ()) -> int:
    """Run a command on every node with labelled output, and return the first failing status.

    Once a node's last command has ended, roce-barrier fails on the others.
    Each node's result goes into its case.
    """
    cases = cases or [junit.Case(node.name) for node in lab.nodes]
    timeout = lab.options.timeout
    started = time.monotonic()
    shown = [(Lines(node.name, 1), Lines(node.name, 2)) for node in lab.nodes]

    def spawn(index: int) -> Command:
        case, (output, errors) = cases[index], shown[index]

        def ended() -> None:
            case.seconds = case.seconds or time.monotonic() - started
            if last:
                lab.barrier.retire(index)

        return lab.nodes[index].agent.spawn(argv, _both(output, case.output),
                                            _both(errors, case.errors), ended=ended)

    commands = [spawn(index) for index in range(len(lab.nodes))]
    # A peer would wait for ever for a guest that has died.
    while (waiting := [command for command in commands if command.status is None]) and all(
            node.agent.alive for node in lab.nodes):
        if timeout and time.monotonic() - started > timeout:
            break
        waiting[0].wait(0.1)
    for output, errors in shown:
        output.flush()
        errors.flush()

    if not all(node.agent.alive for node in lab.nodes):
        for case, command in zip(cases, commands):
            case.failure = "" if command.status == 0 else "a guest stopped"
        return 1
    statuses = [command.status for command in commands]
    for case, status in zip(cases, statuses):
        case.failure = "" if status == 0 else f"{case.name}'s command " + (
            f"was still running after {timeout:g} s" if status is None else
            f"ended with status {status}")
        if case.failure:
            say(case.failure)
    return TIMED_OUT if None in statuses else next(filter(None, statuses), 0)


def run(options: Options, argv: Sequence[str], report: Path | None) -> int:
    """Return 0 only if every command did and no kernel complained."""
    # Each fails until it is known to have passed, so that no way out leaves a good report.
    nodes = [junit.Case(f"node{node}", failure="the command did not run to its end")
             for node in range(len(options.nics))]
    itself = junit.Case("lab", failure="the run did not reach its end")
    if report:
        junit.write(report, argv, [*nodes, itself])
    try:
        with cluster.boot(options, Path.cwd()) as lab:
            status = on_all(lab, argv, cases=nodes)
            troubles = lab.troubles()
        itself.failure = "\n".join(troubles)
        for line in troubles + lab.summary():
            say(line)
    except (LabError, OSError) as error:
        itself.failure = str(error)
        raise
    finally:
        if report:
            junit.write(report, argv, [*nodes, itself])
    return status or int(bool(troubles))
