# SPDX-License-Identifier: GPL-2.0-only
"""Shares clusters among tests through the lab's plugin, fails a skip, and counts results."""

import shlex

import pytest

from lib import cluster
from roce_lab.pytest_plugin import lend
from runner import parts, workers
from runner.schedule import Schedule

outcomes = {}   # whether each test, or file that could not be collected, has passed
chosen = set()  # the tests that are to run


@pytest.fixture
def lab(request, _roce_lab_pool):
    """A running cluster. It is booted anew after a failure, which may have left it in any state."""
    options = f"{getattr(request, 'param', '')} {request.config.option.roce_lab_options}"
    yield from lend(request.node, _roce_lab_pool, cluster.Lab(*shlex.split(options)), reuse=True,
                    keep=not request.node.get_closest_marker("ruins_lab"))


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
    """A fixture of the test's own may hold a lab."""
    __tracebackhide__ = True
    try:
        return (yield)
    finally:
        for each in list(cluster.booted):
            each.check()


def _refuse_skip(report):
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"a skip counts as a failure: {report.longrepr}"
        vars(report).pop("wasxfail", None)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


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
