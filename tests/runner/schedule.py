# SPDX-License-Identifier: GPL-2.0-only
"""Sorts the tests into groups, starts the longest first, and reports where the time went."""

import math
import os
import shlex
import time
from collections import Counter

import pytest

from roce_lab.host import cache
from runner import workers
from runner.parts import PATIENT, part_of


def group_of(item):
    """Return the name of a test's group, and whether that needs the host to itself."""
    alone = bool(item.get_closest_marker("alone"))
    if "lab" not in item.fixturenames:
        return item.path.name, alone
    params = item.callspec.params if hasattr(item, "callspec") else {}
    words = shlex.split(params.get("lab", ""))
    name = shlex.join(["lab", *words])
    if item.get_closest_marker("apart"):
        name += f" for {item.name}"
    # A switch is one more busy process, and its queues fill only if the senders keep up.
    return name, alone or "--fabric" in words


def _read_times(path):
    try:
        rows = [line.split("\t") for line in path.read_text().splitlines()]
        return {test: float(seconds) for seconds, test in rows}
    except (FileNotFoundError, ValueError):
        return {}


class Schedule:
    """The plugin that takes the place of pytest's loop over the tests."""

    def __init__(self, config):
        self._config = config
        self._path = cache.root() / "logs/test-times.tsv"
        self._started = time.monotonic()
        self._collecting = 0
        self._groups = []
        self._times = Counter()

    def _say(self, line):
        terminal = self._config.get_terminal_writer()
        if terminal.width_of_current_line:
            terminal.line()
        terminal.line(line)
        terminal.flush()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        items.sort(key=lambda item: (group_of(item), bool(item.get_closest_marker("ruins_lab")),
                                     item.path.name))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session):
        self._collecting = time.monotonic() - self._started
        options = self._config.option
        if options.collectonly or options.usepdb or options.trace or options.setuponly:
            return None
        members = {}
        for item in session.items:
            members.setdefault(group_of(item), []).append(item)
        self._groups = [workers.Group(*key, items) for key, items in members.items()]
        if any(group.alone for group in self._groups):
            for group in self._groups:
                group.background = not group.alone and all(
                    part_of(item.path) in PATIENT for item in group.items)
        known = _read_times(self._path)

        def order(group):
            seconds = sum(known.get(item.nodeid, 0) for item in group.items) or math.inf
            return group.background, group.alone, -seconds, -len(group.items)

        self._config.pluginmanager.get_plugin("terminalreporter").showfspath = options.verbose > 0
        workers.run(session, sorted(self._groups, key=order), options.jobs, self._ended)
        return True

    def _ended(self, group):
        self._say(f"{group.name}{' (alone)' * group.alone}: {len(group.items)} tests in "
                  f"{group.seconds:.0f} s, cores {group.busy:.0%} busy")

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report):
        self._times[report.nodeid] += report.duration
        if report.failed and len(self._groups) > 1:
            self._say(f"failed: {report.nodeid}\n{report.longreprtext}")

    def _save_times(self):
        merged = {**_read_times(self._path), **self._times}
        times = {test: seconds for test, seconds in merged.items()
                 if (cache.CHECKOUT / test.partition("::")[0]).exists()}
        self._path.parent.mkdir(exist_ok=True)
        partial = self._path.with_suffix(f".{os.getpid()}")
        partial.write_text("".join(f"{seconds:.2f}\t{test}\n"
                                   for test, seconds in Counter(times).most_common()))
        partial.replace(self._path)

    @pytest.hookimpl(tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter):
        if not self._times:
            return
        self._save_times()
        parts = Counter()
        for test, seconds in self._times.items():
            parts[part_of(test.partition("::")[0])] += seconds
        terminalreporter.section("seconds")
        self._say(", ".join(f"{part} {seconds:.0f}" for part, seconds in parts.most_common()))
        alone = sum(group.seconds for group in self._groups if group.alone)
        self._say(f"collecting, which runs the model's cases, {self._collecting:.0f}; "
                  f"groups that ran alone {alone:.0f}")
        self._say(f"each test's are in {self._path}")
