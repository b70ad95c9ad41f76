# SPDX-License-Identifier: GPL-2.0-only
"""The pytest plugin: the fixture roce_lab. See Documentation/python.rst.

Once it is installed, every project's pytest loads it. So it imports the lab only when a test asks
for one, and uses nothing that is new in pytest.
"""

from __future__ import annotations

import contextlib
import re
import shlex
import shutil
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .api import Lab
    from .api.pool import Pool

_SHOWN_LINES = 40   # of each log, in a failure's report
_SHOWN_COMMANDS = 12

_labs: dict[pytest.Item, Lab] = {}  # of the test that is running
_failed: set[pytest.Item] = set()


def pytest_addoption(parser: pytest.Parser) -> None:
    """Declare the options and the settings."""
    group = parser.getgroup("roce-lab")
    group.addoption("--roce-lab-options", default="", metavar="OPTIONS",
                    help="more options of `roce-lab run`, for every lab")
    group.addoption("--roce-lab-results", metavar="FOLDER",
                    help="where a failed test's logs go (default: roce-lab-results in the rootdir)")
    parser.addini("roce_lab_options", "options of `roce-lab run`, for every lab", type="args")
    parser.addini("roce_lab_explain", "give every lab --explain", type="bool", default=True)
    parser.addini("roce_lab_reuse", "pass a lab on to the next test that has the same options",
                  type="bool", default=False)


def pytest_configure(config: pytest.Config) -> None:
    """Declare the mark."""
    config.addinivalue_line(
        "markers", "roce_lab(options='', reuse=None): the options of the test's roce_lab")


def _results(item: pytest.Item) -> Path:
    config = item.config
    given = config.getoption("roce_lab_results")
    top = config.invocation_params.dir / given if given else config.rootpath / "roce-lab-results"
    # The checksum tells apart the ids that differ only in what a file's name cannot hold.
    name = re.sub(r"[^\w.]+", "-", item.nodeid, flags=re.ASCII)[-120:].strip("-.")
    return Path(top, f"{name}-{zlib.crc32(item.nodeid.encode(errors='replace')):08x}")


def lend(item: pytest.Item, pool: Pool, wanted: Lab, reuse: bool, keep: bool) -> Iterator[Lab]:
    """Be the body of a fixture. The test may get an earlier test's lab, and leave it to a later."""
    __tracebackhide__ = True
    shutil.rmtree(_results(item), ignore_errors=True)
    _labs[item] = wanted    # for the logs of a boot that fails
    lab = _labs[item] = pool.take(wanted, reuse)
    yield lab
    if item in _failed:
        lab.close()
    elif keep:
        pool.keep(lab)
    else:
        lab.stop()


@pytest.fixture(scope="session")
def _roce_lab_pool() -> Iterator[Pool]:
    from .api.pool import Pool

    with contextlib.closing(Pool()) as pool:
        yield pool


def _read_mark(options: str = "", reuse: bool | None = None) -> tuple[str, bool | None]:
    return options, reuse


@pytest.fixture
def roce_lab(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory,
             _roce_lab_pool: Pool) -> Iterator[Lab]:
    """A running roce_lab.Lab, whose guests work in the rootdir and also see tmp_path."""
    from .api import Lab

    __tracebackhide__ = True
    config = request.config
    reuse = config.getini("roce_lab_reuse")
    # The later of two options wins, so the nearest mark comes last.
    texts = []
    for mark in reversed(list(request.node.iter_markers("roce_lab"))):
        text, own = _read_mark(*mark.args, **mark.kwargs)
        texts.append(text)
        reuse = reuse if own is None else own
    texts += [getattr(request, "param", ""), config.getoption("roce_lab_options")]
    wanted = Lab("--share", tmp_path_factory.getbasetemp(),
                 *["--explain"] * config.getini("roce_lab_explain"),
                 *config.getini("roce_lab_options"),
                 *(word for text in texts for word in shlex.split(text)), folder=config.rootpath)
    yield from lend(request.node, _roce_lab_pool, wanted, reuse, reuse)


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """Make a kernel's bug the test's own failure, rather than an error of its teardown."""
    __tracebackhide__ = True
    if item in _labs:
        _labs[item].check()


def _keep_logs(item: pytest.Item, lab: Lab, report: pytest.TestReport) -> None:
    from .api import GuestFailed

    cause = ""
    try:
        lab.check()
    except GuestFailed as error:
        cause = str(error)
    crashes = lab.crashes(fetch_gdb=True)
    logs, folder = lab.logs(), _results(item)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for crash in crashes:
            with contextlib.suppress(FileNotFoundError):    # later crashes have displaced it
                crash.folder = shutil.copytree(crash.folder, folder / crash.folder.name,
                                               dirs_exist_ok=True)
        for name, text in lab.logs().items():
            (folder / name).write_text(text, encoding="utf-8", errors="backslashreplace")
        note = f"the whole logs are in {folder}"
    except OSError as error:
        note = f"cannot keep the logs: {error}"
    ends = {name: "\n".join(text.splitlines()[-_SHOWN_LINES:]) for name, text in logs.items()}
    ends["commands.txt"] = "\n".join(map(str, lab.processes[-_SHOWN_COMMANDS:]))
    ends["crashes.txt"] = "\n".join(crash.report() for crash in crashes)
    ends = {**({"check": cause} if cause else {}), **ends, "logs": note}
    for title, text in [(f"roce-lab: {name}", text) for name, text in ends.items() if text]:
        # As part of the failure's own text, they also reach a JUnit report.
        if add := getattr(report.longrepr, "addsection", None):
            add(title, text)
        else:
            report.sections.append((title, text))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """Keep the logs of a failure. The lab runs on until the teardown, for --pdb."""
    outcome = yield
    if item not in _labs:
        return
    report = outcome.get_result()
    if report.failed and item not in _failed:
        _keep_logs(item, _labs[item], report)
    # A test that was skipped midway, or was expected to fail, has not cleaned up either.
    if not report.passed:
        _failed.add(item)
    if report.when == "teardown":
        del _labs[item]
        _failed.discard(item)
