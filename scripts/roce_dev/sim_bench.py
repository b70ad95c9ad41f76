# SPDX-License-Identifier: GPL-2.0-only
"""`make sim-bench`: how the simulator's time and memory grow."""

import statistics

from roce_lab.base.arguments import Parser, whole
from roce_lab.base.report import say
from roce_lab.sim import engine, results
from roce_lab.sim.results import columns

from .trials import Edits, trial

PAYLOAD = 4096
# A host's speed changes from second to second. A short case repeats, so that it too meets the mean.
LEAST_SECONDS = 15
# The example, and what is changed in it.
CASES: dict[str, tuple[str, Edits]] = {
    "128": ("permutation", {}),
    "1024": ("permutation", {"fat_tree": 16}),
    "8192": ("permutation", {"fat_tree": 32}),
    "flows": ("million", {}),
}


def packet_hops(run: engine.Run) -> int:
    """Return how often a packet of data has crossed a switch, if none was sent twice."""
    return sum(-(-int(flow["bytes"]) // PAYLOAD) * len(flow["path"].split())
               for flow in results.rows(run.folder, "flow_totals"))


def measure(case: str) -> tuple[float, int, int]:
    """Return the case's mean CPU time, its memory and its packet-hops."""
    times: list[float] = []
    while True:
        with trial(*CASES[case]) as run:
            times.append(run.cpu_seconds)
            if sum(times) >= LEAST_SECONDS:
                return statistics.mean(times), run.peak_bytes, packet_hops(run)


def main(arguments: list[str]) -> int:
    """Run a permutation on fat trees of three sizes, and a million short flows."""
    parser = Parser(prog="roce-dev sim-bench", allow_abbrev=False)
    parser.add_argument("--runs", type=whole(1, 100), default=3, help="default 3")
    parser.add_argument("--only", choices=CASES, nargs="+", default=list(CASES),
                        help="these numbers of hosts, or the million flows")
    given = parser.parse_args(arguments)
    samples: dict[str, list[tuple[float, int]]] = {case: [] for case in given.only}
    hops = {}
    # Taking turns exposes each case to the same changes in the host's load.
    for number in range(given.runs):
        for case, found in samples.items():
            say(f"run {number + 1} of {given.runs}: {case}")
            seconds, peak, hops[case] = measure(case)
            found.append((seconds, peak))

    table: list[list[object]] = [["", "packet-hops", "CPU s, median (range)", "ns a hop", "MB"]]
    for case, found in samples.items():
        times, memory = zip(*found)
        median = statistics.median(times)
        table.append([f"{case} hosts" if case.isdigit() else "A million flows", hops[case],
                      f"{median:.2f} ({min(times):.2f}-{max(times):.2f})",
                      round(median / hops[case] * 1e9), round(max(memory) / 1e6)])
    print(*columns(table), sep="\n")
    return 0
