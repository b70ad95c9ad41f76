# SPDX-License-Identifier: GPL-2.0-only
"""What the parts share: the user's choices, the labs, and the taking of turns."""

import argparse
import contextlib
import copy
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from roce_lab.base.arguments import Parser
from roce_lab.base.report import LabError, say
from roce_lab.guests import cluster, options
from roce_lab.host import cache

from .. import pairs
from . import programs, tables, usage
from .programs import Figures

TITLES = {"roce_nic": "roce_nic", "rxe": "Soft-RoCE"}
DEFAULT_RUNS = 3
BRIEF_SHARE = 20

# For each trial, and each figure that it gives, a value from each run.
Samples = dict[str, dict[str, list[float]]]
Trials = Mapping[str, Callable[[], Figures]]


class Session:
    """One `make bench`."""

    def __init__(self, given: argparse.Namespace, stack: contextlib.ExitStack) -> None:
        self.given = given
        self.nics: list[str] = [given.only] if given.only else list(TITLES)
        self.output: Path | None = given.output
        self.kvm: bool | None = None    # known once a lab has booted
        self.processes: dict[cluster.Cluster, set[int]] = {}
        self._stack = stack
        self._plain: dict[str, cluster.Cluster] = {}

    def options(self, *words: str) -> options.Options:
        """Return the user's options for a lab, with these words added."""
        parser = Parser(prog="roce-dev bench")
        options.add_to(parser)
        return options.from_arguments(parser.parse_args(words, copy.copy(self.given)))

    @contextlib.contextmanager
    def boot(self, *words: str) -> Iterator[cluster.Cluster]:
        """Yield a lab of the caller's own."""
        program, before = programs.timed("roce-bench"), usage.descendants()
        with cluster.boot(self.options(*words), cache.CHECKOUT, [program]) as lab:
            self.processes[lab] = usage.descendants() - before
            self.kvm = lab.kvm
            yield lab
            if troubles := lab.troubles():
                raise LabError("\n".join(troubles))

    def plain(self, nic: str) -> cluster.Cluster:
        """Return the lab with this NIC and no other change, which stays up for later parts."""
        if nic not in self._plain:
            self._plain[nic] = self._stack.enter_context(self.boot("--nic", nic))
        return self._plain[nic]

    def discard_labs(self) -> None:
        """Shut the plain labs down, since a failure may have left anything running in them."""
        self._plain.clear()
        try:
            self._stack.close()
        except LabError as error:
            say(str(error))

    def amount(self, full: int, least: int = 1) -> int:
        """Return how much work a trial is to do."""
        return max(least, full // BRIEF_SHARE if self.given.brief else full)

    def interleave(self, trials: Trials, default_runs: int = DEFAULT_RUNS) -> Samples:
        """Run the trials in turn, which exposes all to the same changes in the host's load."""
        runs = self.given.runs or default_runs
        samples: Samples = {name: defaultdict(list) for name in trials}
        for run in range(runs):
            for name, trial in trials.items():
                figures = trial()
                for figure, value in figures.items():
                    samples[name][figure].append(value)
                say(f"run {run + 1} of {runs}: {name}: " + ", ".join(
                    f"{figure} {tables.number(value)}" for figure, value in figures.items()))
        return {name: dict(figures) for name, figures in samples.items()}


def alone(lab: cluster.Cluster, words: str) -> Figures:
    """Run the guests' program on one node."""
    return programs.figures(pairs.on_node(lab, 1, f"roce-bench {words}"))


def paired(lab: cluster.Cluster, words: str) -> Figures:
    """Run the guests' program as a server and its client."""
    server = f"roce-bench {words}"
    return programs.figures(pairs.between(lab, server, f"{server} node0"))
