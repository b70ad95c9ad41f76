# SPDX-License-Identifier: GPL-2.0-only
"""What it takes to start a lab of each size, and to migrate a node."""

import functools
import statistics
import subprocess
import sys
import time

from roce_lab.base.report import LabError
from roce_lab.fabric import live
from roce_lab.guests import cluster, options
from roce_lab.host import cache

from .. import pairs
from . import tables, usage
from .programs import Figures
from .session import Session

_TRAFFIC = "rping -V -S 60000"
_SIZES = (2, 8, 32)


def _run(words: list[str]) -> Figures:
    started = time.monotonic()
    done = subprocess.run([sys.executable, cache.SCRIPTS / "roce-lab", "run", *words, "--", "true"],
                          capture_output=True, text=True, check=False)
    if done.returncode:
        raise LabError(done.stderr.strip())
    return {"seconds": time.monotonic() - started}


def _migrate(lab: cluster.Cluster) -> Figures:
    started = time.monotonic()
    return {"pause": lab.migrate(1) * 1000, "seconds": time.monotonic() - started}


def _grow(session: Session, nodes: int) -> Figures:
    started = time.monotonic()
    with session.boot("--nodes", str(nodes), "--memory", "256M", "--fabric", live.PLAIN) as lab:
        figures = {"seconds": time.monotonic() - started,
                   "cpu": usage.cpu_seconds(session.processes[lab]),
                   "memory": usage.memory(session.processes[lab])}
        pairs.on_node(lab, nodes - 1, "ping -c 1 -w 60 node0")
    return figures


def _sizes(session: Session) -> None:
    sizes = _SIZES[:-1] if session.given.brief else _SIZES
    _grow(session, 1)   # saves the boot
    runs = session.interleave({f"{nodes} nodes": functools.partial(_grow, session, nodes)
                               for nodes in sizes})
    tables.show(["Nodes", "Start (s)", "Each", "CPU (s)", "Each", "Memory (MiB)", "Each"], *(
        [str(nodes), *(cell for values in found.values() for cell in (
            tables.spread(values), tables.number(statistics.median(values) / nodes)))]
        for nodes, found in zip(sizes, runs.values())))


def start(session: Session) -> None:
    """`roce-lab run -- true`, a migration under verified traffic, and labs of up to 32 nodes."""
    wanted = session.options()
    words = [*options.as_words(wanted), "--kernel", wanted.kernel, *["--no-kvm"] * (not wanted.kvm)]
    _run(words)     # saves the boot
    runs = session.interleave({"resumed": functools.partial(_run, words),
                               "cold": functools.partial(_run, [*words, "--cold"])})
    with session.boot() as lab:
        pairs.on_node(lab, 0, f"{_TRAFFIC} -s >/dev/null 2>&1 & "
                              "until rdma resource show cm_id | grep -q LISTEN; do sleep 0.1; done")
        pairs.on_node(lab, 1, f"{_TRAFFIC} -c -a node0 >/dev/null 2>&1 & "
                              "until rdma resource show qp type RC | grep -q RTS; do :; done")
        moves = session.interleave({"migration": functools.partial(_migrate, lab)})["migration"]
        pairs.on_node(lab, 1, "pgrep -x rping")
    resumed, cold = runs["resumed"]["seconds"], runs["cold"]["seconds"]
    tables.show(["Starting and moving", "Median (range)"],
                ["A run from a saved boot (s)", tables.spread(resumed)],
                ["A run with --cold (s)", tables.spread(cold)],
                ["Their ratio", tables.times(tables.ratio(cold, resumed))],
                ["A migration (s)", tables.spread(moves["seconds"])],
                ["Its pause (ms)", tables.spread(moves["pause"])])
    _sizes(session)
