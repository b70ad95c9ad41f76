# SPDX-License-Identifier: GPL-2.0-only
"""Shares clusters among tests, fails a test on a kernel splat or a skip, and counts results."""

import shlex

import pytest

from lib import cluster
from roce_lab.base.report import LabError
from runner import parts, workers
from runner.schedule import Schedule

FAILED = pytest.StashKey()
outcomes = {}   # whether each test, or file that could not be collected, has passed
chosen = set()  # the tests that are to run


class Pool:
    """Keeps the latest cluster, and remembers which ones do not boot."""

    def __init__(self):
        self.lab = None
        self._failures = {}

    def get(self, text):
        wanted = cluster.Lab(*shlex.split(text))
        if self.lab and self.lab.options == wanted.options:
            return self.lab
        self.discard()
        if text not in self._failures:
            try:
                self.lab = wanted.__enter__()
                return self.lab
            except LabError as error:
                self._failures[text] = str(error)
        pytest.fail(self._failures[text], pytrace=False)

    def discard(self):
        if self.lab:
            self.lab.close()
        self.lab = None


@pytest.fixture(scope="session")
def pool():
    clusters = Pool()
    yield clusters
    clusters.discard()


@pytest.fixture
def lab(request, pool):
    """A running cluster. It is booted anew after a failure, which may have left it in any state."""
    shared = pool.get(getattr(request, "param", ""))
    yield shared
    processes, shared.processes = shared.processes, []
    reusable = False
    try:
        if request.node.stash.get(FAILED, False):
            print(*processes[-12:], sep="\n")
            return
        for process in processes:
            if process.running:
                process.kill()
        if troubles := shared.cluster.troubles():
            pytest.fail("\n".join(troubles), pytrace=False)
        reusable = not request.node.get_closest_marker("ruins_lab")
    finally:
        if not reusable:
            pool.discard()


def pytest_addoption(parser):
    parser.addoption("--jobs", type=int, default=workers.default_jobs(), metavar="N",
                     help="how many groups of tests run at once (default: %(default)s)")
    parser.addoption("--without-guests", action="store_true", help="what `make check` runs")


def pytest_configure(config):
    if config.option.help:
        return
    if config.option.jobs < 1:
        raise pytest.UsageError("--jobs must be 1 or more")
    cluster.forbidden = config.option.without_guests
    config.args = parts.expand(config.args,
                               parts.WITHOUT_GUESTS if cluster.forbidden else parts.PARTS)
    config.pluginmanager.register(Schedule(config))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    __tracebackhide__ = True
    try:
        return (yield)
    finally:
        if troubles := [line for lab in cluster.booted for line in lab.cluster.troubles()]:
            pytest.fail("\n".join(troubles), pytrace=False)


def _refuse_skip(report):
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"a skip counts as a failure: {report.longrepr}"
        vars(report).pop("wasxfail", None)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = _refuse_skip((yield))
    item.stash[FAILED] = item.stash.get(FAILED, False) or report.failed
    return report


def pytest_runtest_logreport(report):
    if report.when == "call" or report.failed:
        outcomes[report.nodeid] = outcomes.get(report.nodeid, True) and report.passed


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = _refuse_skip((yield))
    if report.failed:
        outcomes[report.nodeid] = False
    return report


def pytest_collection_finish(session):
    if not session.config.option.collectonly:
        chosen.update(item.nodeid for item in session.items)


def pytest_unconfigure():
    passed, left = sum(outcomes.values()), len(chosen - set(outcomes))
    print(f"{passed} passed, {len(outcomes) - passed} failed" + f", {left} not run" * bool(left))
