# SPDX-License-Identifier: GPL-2.0-only
"""`make bench`: perftest between two guests, on roce_nic and on Soft-RoCE in turn."""

import contextlib
import dataclasses
import re
import statistics
from pathlib import Path

from roce_lab import cache, cluster, options
from roce_lab.report import LabError, UsageError, say

from . import pairs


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
    wanted = "t_typical[usec]" if measure.latency else "BW average[MiB/sec]"
    table = re.search(r"(?m)^ *(#bytes.*)\n(?:.*[a-z].*\n)*?( *\d[\d. \t]*)$", report)
    if table:
        titles = re.findall(r"#\w+|\S[^\]]*\]", table[1])
        if value := dict(zip(titles, table[2].split())).get(wanted):
            return float(value)
    raise LabError(f"{measure.tool} printed no {wanted}:\n{report}")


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


def main(arguments: list[str]) -> int:
    """Measure, and print medians and ratios."""
    parser = options.Parser(prog="roce-dev bench", allow_abbrev=False,
                            epilog="Options of `roce-lab run`, such as --link, apply to both labs.")
    parser.add_argument("--runs", type=options.whole(1, 100), default=5, help="default 5")
    parser.add_argument("--only", choices=options.NICS, help="measure one NIC")
    parser.add_argument("--tool", action="append", choices=[each.tool for each in MEASURES],
                        help="run only this tool; may be repeated")
    given, rest = parser.parse_known_args(arguments)
    nics = [given.only] if given.only else list(options.NICS)
    wanted = {nic: options.parse([*rest, "--nic", nic]) for nic in nics}
    if len(wanted[nics[0]].nics) != 2:
        raise UsageError("the benchmark needs two nodes")
    samples: dict[Measure, dict[str, list[float]]] = {
        measure: {nic: [] for nic in nics} for measure in MEASURES
        if not given.tool or measure.tool in given.tool}

    with contextlib.ExitStack() as stack:
        labs = {nic: stack.enter_context(cluster.boot(wanted[nic], cache.CHECKOUT)) for nic in nics}
        # Taking turns exposes both NICs to the same changes in the host's load.
        for run in range(given.runs):
            for measure, runs in samples.items():
                for nic, lab in labs.items():
                    flags = f"-s {measure.size} -n {measure.iterations[nic]}"
                    flags += "" if measure.latency else " --noPeak"
                    report = pairs.between(lab, *pairs.perftest(measure.tool, flags))
                    runs[nic].append(figure(measure, report))
                say(f"run {run + 1} of {given.runs}: {measure.name}: "
                    + ", ".join(f"{nic} {runs[nic][-1]:.1f}" for nic in nics))
        if troubles := [trouble for lab in labs.values() for trouble in lab.troubles()]:
            raise LabError("\n".join(troubles))

    _table(samples, nics)
    processor = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    print(f"\nRuns: {given.runs}. Host: {processor[1] if processor else 'unknown'}.", end=" ")
    print("The guests ran under KVM." if labs[nics[0]].kvm else
          "The guests' CPUs were emulated:\nSoft-RoCE's protocol runs on them, and the model's "
          "runs on the host's.")
    return 0
