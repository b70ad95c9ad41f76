# SPDX-License-Identifier: GPL-2.0-only
"""`make bench`: perftest between two guests, on roce_nic and on Soft-RoCE, then an incast."""

import contextlib
import dataclasses
import re
import statistics
from pathlib import Path

from roce_lab import cache, cluster, options
from roce_lab.fabric import live
from roce_lab.report import LabError, UsageError, say

from . import incast, pairs


@dataclasses.dataclass(eq=False)
class Measure:
    """One row of the table."""

    name: str
    tool: str
    size: int
    # Each NIC gets the count that keeps it busy for about a second.
    iterations: dict[str, int]

    @property
    def latency(self) -> bool:
        """Whether less is better."""
        return self.tool.endswith("_lat")


MEASURES = [
    *(Measure(f"{verb.upper()} latency, 2 B (us)", f"ib_{verb}_lat", 2,
              {"roce_nic": 20000, "rxe": 1000}) for verb in ("write", "send", "read")),
    *(Measure(f"{verb.upper()} bandwidth, 64 KiB (MiB/s)", f"ib_{verb}_bw", 65536,
              {"roce_nic": 20000, "rxe": 500}) for verb in ("write", "send", "read")),
]


def figure(measure: Measure, report: str) -> float:
    """Return the typical latency or the average bandwidth from perftest's table."""
    return pairs.column(report, "t_typical[usec]" if measure.latency else "BW average[MiB/sec]")


def _table(samples: dict[Measure, dict[str, list[float]]], nics: list[str]) -> None:
    compare = len(nics) == 2
    print(f"\n{'median (range)':34}", *(f"{nic:>28}" for nic in nics), "   ratio" * compare)
    for measure, runs in samples.items():
        medians = [statistics.median(runs[nic]) for nic in nics]
        cells = [f"{median:.1f} ({min(runs[nic]):.1f}-{max(runs[nic]):.1f})"
                 for nic, median in zip(nics, medians)]
        ratio = medians[0] / medians[-1]
        print(f"{measure.name:34}", *(f"{cell:>28}" for cell in cells),
              f"{1 / ratio if measure.latency else ratio:7.1f}x" * compare)


def _compare(nics: list[str], measures: list[Measure], count: int, words: list[str]) -> None:
    wanted = {nic: options.parse([*words, "--nic", nic]) for nic in nics}
    if len(wanted[nics[0]].nics) != 2:
        raise UsageError("the benchmark needs two nodes")
    samples: dict[Measure, dict[str, list[float]]] = {
        measure: {nic: [] for nic in nics} for measure in measures}

    with contextlib.ExitStack() as stack:
        labs = {nic: stack.enter_context(cluster.boot(wanted[nic], cache.CHECKOUT)) for nic in nics}
        # Taking turns exposes both NICs to the same changes in the host's load.
        for run in range(count):
            for measure, runs in samples.items():
                for nic, lab in labs.items():
                    flags = f"-s {measure.size} -n {measure.iterations[nic]}"
                    flags += "" if measure.latency else " --noPeak"
                    report = pairs.between(lab, *pairs.perftest(measure.tool, flags))
                    runs[nic].append(figure(measure, report))
                say(f"run {run + 1} of {count}: {measure.name}: "
                    + ", ".join(f"{nic} {runs[nic][-1]:.1f}" for nic in nics))
        if troubles := [trouble for lab in labs.values() for trouble in lab.troubles()]:
            raise LabError("\n".join(troubles))

    _table(samples, nics)
    print("The guests ran under KVM." if labs[nics[0]].kvm else
          "The guests' CPUs were emulated:\nSoft-RoCE's protocol runs on them, and the model's "
          "runs on the host's.")


def main(arguments: list[str]) -> int:
    """Measure, and print medians and ratios."""
    parser = options.Parser(prog="roce-dev bench", allow_abbrev=False,
                            epilog="Options of `roce-lab run`, such as --link, apply to every lab. "
                            "With --only or --tool, or with --incast, only that part runs.")
    parser.add_argument("--runs", type=options.whole(1, 100), default=5, help="default 5")
    parser.add_argument("--only", choices=options.NICS, help="measure one NIC")
    parser.add_argument("--tool", action="append", choices=[each.tool for each in MEASURES],
                        help="run only this tool; may be repeated")
    parser.add_argument("--incast", action="extend", nargs="*", metavar="FABRIC",
                        help="run the incast on these presets or files, by default each preset")
    given, rest = parser.parse_known_args(arguments)
    fabrics = given.incast or live.PRESETS
    for fabric in fabrics:
        live.load(fabric, 1 + len(incast.SENDERS))
    some_pairs = given.only or given.tool

    if some_pairs or given.incast is None:
        _compare([given.only] if given.only else list(options.NICS),
                 [each for each in MEASURES if not given.tool or each.tool in given.tool],
                 given.runs, rest)
    if not some_pairs or given.incast is not None:
        incast.table({fabric: incast.measure(fabric, given.runs, rest) for fabric in fabrics})
    processor = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    print(f"\nRuns: {given.runs}. Host: {processor[1] if processor else 'unknown'}.")
    return 0
