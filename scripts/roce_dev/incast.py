# SPDX-License-Identifier: GPL-2.0-only
"""The benchmark's incast: two nodes write to a third through a switch, with stock perftest."""

import os
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from roce_lab import cache, cluster, options
from roce_lab.fabric import live, views
from roce_lab.report import LabError, say

from . import pairs

SENDERS = (1, 2)
SECONDS = 10
_FIRST_PORT = 18515
_COUNTERS = {"drops": "drops", "pauses": "tx_pauses", "marks": "ecn_marks"}
_TITLES = [*(f"node{node} (%)" for node in SENDERS), "together (%)", *_COUNTERS, "peak (KB)"]


@dataclass
class Run:
    """One row's figures, in the order of the titles, and how busy the host was."""

    figures: list[float]
    load: float


def _share(report: str, port_bits: float) -> float:
    """Return perftest's bandwidth, which counts only payload, in percent of the port's."""
    return 100 * pairs.column(report, "BW average[MiB/sec]") * 8 * 2**20 / port_bits


def _once(lab: cluster.Cluster) -> Run:
    assert lab.switches
    fabric = lab.switches.fabric
    lab.switches.clear()
    flags = f"-D {SECONDS} --tclass 104"
    reports = pairs.into_node0(lab, {
        node: pairs.perftest("ib_write_bw", f"{flags} -p {_FIRST_PORT + node}")
        for node in SENDERS})
    shares = [_share(report, fabric.hosts[0].line.rate / live.time_scale(fabric))
              for report in reports]
    counters = [each for switch in views.arranged(lab.switches.show())["switches"]
                for port in switch["ports"] for each in port["priorities"]]
    return Run([*shares, sum(shares),
                *(sum(each[name] for each in counters) for name in _COUNTERS.values()),
                max(each["queue_peak"] for each in counters) / 1000], os.getloadavg()[0])


def measure(fabric: str, runs: int, words: Sequence[str]) -> list[Run]:
    """Boot a lab with this fabric and any other options, and run the incast in it."""
    wanted = options.parse([*words, "--nodes", str(1 + len(SENDERS)), "--fabric", fabric])
    results = []
    with cluster.boot(wanted, cache.CHECKOUT) as lab:
        for run in range(runs):
            results.append(_once(lab))
            say(f"run {run + 1} of {runs}: incast, {fabric}: " + ", ".join(
                f"{title} {figure:.0f}" for title, figure in zip(_TITLES, results[-1].figures)))
        if troubles := lab.troubles():
            raise LabError("\n".join(troubles))
    return results


def table(results: dict[str, list[Run]]) -> None:
    """Print medians, and the range of the shares."""
    rows = [["incast: median (range)", *_TITLES]]
    for fabric, runs in results.items():
        rows.append([fabric, *(
            f"{statistics.median(column):.0f}"
            + f" ({min(column):.0f}-{max(column):.0f})" * title.endswith("(%)")
            for title, column in zip(_TITLES, zip(*(run.figures for run in runs))))])
    loads = [run.load for runs in results.values() for run in runs]
    print("", *views.aligned(rows, [0]), sep="\n")
    print(f"Percentages are of the receiver's port. Load average: {min(loads):.1f} to "
          f"{max(loads):.1f}.")
