# SPDX-License-Identifier: GPL-2.0-only
"""Runs groups of tests side by side, each in a fork of pytest that sends its reports back."""

import contextlib
import ctypes
import os
import signal
import sys
import time
import traceback
import warnings
from dataclasses import dataclass
from multiprocessing import connection
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

PR_SET_PDEATHSIG = 1
MEMORY_FOR_A_JOB = 4 << 30


def default_jobs():
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    # A group spends about a third of its time waiting for timers.
    return max(1, min(len(os.sched_getaffinity(0)) * 3 // 2, round(memory / MEMORY_FOR_A_JOB)))


def _idle_seconds():
    """Return the mean over the cores that this process may use."""
    cores = {f"cpu{core}" for core in os.sched_getaffinity(0)}
    with open("/proc/stat") as file:
        ticks = [int(row[4]) + int(row[5]) for row in map(str.split, file) if row[0] in cores]
    return sum(ticks) / len(cores) / os.sysconf("SC_CLK_TCK")


@dataclass(eq=False)
class Group:
    """Tests that run in order in one process."""

    name: str
    alone: bool
    items: list
    background: bool = False    # takes only idle time, so it may run beside a group that is alone
    seconds: float = 0
    busy: float = 0     # the share of the cores' time that anything on the host used meanwhile


class Sender:
    """The worker's plugin: it runs a test with no report of its own."""

    def __init__(self, config, pipe):
        self._config = config
        self._pipe = pipe

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item, nextitem):
        with warnings.catch_warnings(record=True) as caught:
            reports = runtestprotocol(item, log=False, nextitem=nextitem)
        self._pipe.send((
            [self._config.hook.pytest_report_to_serializable(config=self._config, report=report)
             for report in reports],
            [(f"{each.category.__name__}: {each.message}", each.filename, each.lineno)
             for each in caught]))
        return True


def _interrupt(*_):
    signal.signal(signal.SIGTERM, _carry_on)
    raise KeyboardInterrupt


def _carry_on(*_):
    """Unlike SIG_IGN, a handler is not passed on to the programs that a test starts."""


def _give_way():
    os.nice(19)
    # Where the kernel shares the cores among sessions first, as each guest is one, this counts.
    os.setsid()
    with contextlib.suppress(OSError):
        Path("/proc/self/autogroup").write_text("19")


def _work(session, group, pipe):
    # Ctrl-C comes by way of the main process, so that it cannot come twice and spoil the clean-up.
    signal.signal(signal.SIGINT, _carry_on)
    signal.signal(signal.SIGTERM, _interrupt)
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
    if group.background:
        _give_way()
    items, plugins = group.items, session.config.pluginmanager
    capture = plugins.get_plugin("capturemanager")
    capture.stop_global_capturing()     # its files are the main process's
    capture.start_global_capturing()
    capture.suspend_global_capture()
    plugins.register(Sender(session.config, pipe))
    try:
        for item, following in zip(items, [*items[1:], None]):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
    finally:
        signal.signal(signal.SIGTERM, _carry_on)
        plugins.get_plugin("runner").pytest_sessionfinish(session)


class Worker:
    """A group's process, as the main one sees it."""

    def __init__(self, session, group, others):
        self.group = group
        self._config = session.config
        self._left = list(group.items)
        self._started, self._idle = time.monotonic(), _idle_seconds()
        self.pipe, theirs = connection.Pipe(duplex=False)
        sys.stdout.flush()
        self._pid = os.fork()
        if not self._pid:
            try:
                for worker in [self, *others]:
                    worker.pipe.close()
                _work(session, group, theirs)
                sys.stdout.flush()
                os._exit(0)
            except (KeyboardInterrupt, BrokenPipeError):
                pass
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        theirs.close()

    def fileno(self):
        return self.pipe.fileno()

    def receive(self):
        """Report its next test, and return whether there was one."""
        try:
            reports, caught = self.pipe.recv()
        except (EOFError, OSError):
            return False
        item = self._left.pop(0)
        hook = self._config.hook
        self._report(item, [hook.pytest_report_from_serializable(config=self._config, data=data)
                            for data in reports])
        for text, filename, line in caught:
            hook.pytest_warning_recorded.call_historic(kwargs={
                "warning_message": warnings.WarningMessage(text, Warning, filename, line),
                "nodeid": item.nodeid, "when": "runtest", "location": None})
        return True

    def _report(self, item, reports):
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)

    def interrupt(self):
        os.kill(self._pid, signal.SIGTERM)

    def wait(self):
        """Return its exit status."""
        self.pipe.close()
        status = os.waitpid(self._pid, 0)[1]
        self.group.seconds = time.monotonic() - self._started
        self.group.busy = max(0, 1 - (_idle_seconds() - self._idle) / self.group.seconds)
        return os.waitstatus_to_exitcode(status)

    def finish(self):
        """Wait for its end, and fail the tests of which it said nothing."""
        reason = f"the process of {self.group.name} ended early, with status {self.wait()}"
        for item in self._left:
            self._report(item, [
                pytest.TestReport(item.nodeid, item.location, {}, "failed", reason, "call")])


def run(session, groups, jobs, ended):
    """Start the groups in order, and call ended(group) after each."""
    session.config._tmp_path_factory.getbasetemp()      # one for all
    waiting, running = list(groups), []

    def may_start(group):
        rivals = [worker.group for worker in running if not worker.group.background]
        return len(running) < jobs and (group.background or not rivals
                                        or not any(each.alone for each in [group, *rivals]))

    try:
        while waiting or running:
            while group := next(filter(may_start, waiting), None):
                waiting.remove(group)
                running.append(Worker(session, group, running))
            for worker in connection.wait(running):
                if not worker.receive():
                    running.remove(worker)
                    worker.finish()
                    ended(worker.group)
            if session.shouldfail:
                raise session.Failed(session.shouldfail)
    finally:
        for worker in running:
            worker.interrupt()
        for worker in running:
            worker.wait()
