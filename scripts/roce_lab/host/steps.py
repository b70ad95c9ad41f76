# SPDX-License-Identifier: GPL-2.0-only
"""Runs one slow set-up command, with progress on stderr and its output in a log."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ..base.report import LabError, say
from . import cache

PROGRESS_SECONDS = 15
FAILURE_LINES = 40
FULL_BYTES = 1 << 20    # with less than this free, the log may not show the cause
JOBS = f"-j{len(os.sched_getaffinity(0))}"


def _tail(log: Path, lines: int) -> list[str]:
    return log.read_text(errors="replace").strip().splitlines()[-lines:]


def step(title: str, argv: Sequence[str], env: Mapping[str, str] | None = None,
         diagnose: Callable[[str], str] = lambda _: "") -> None:
    """Run a command to its end, or raise LabError.

    Unless diagnose finds the cause of a failure in the output, the end of that is shown.
    """
    say(title)
    logs = cache.root() / "logs"
    logs.mkdir(exist_ok=True)
    handle, name = tempfile.mkstemp(suffix=".log", dir=logs)
    log = Path(name)
    started = time.monotonic()
    with open(handle, "wb") as output:
        process = subprocess.Popen(argv, env=env, stdin=subprocess.DEVNULL, stdout=output,
                                   stderr=subprocess.STDOUT, process_group=0)
    try:
        while process.returncode is None:
            try:
                process.wait(PROGRESS_SECONDS)
            except subprocess.TimeoutExpired:
                latest = "".join(_tail(log, 1)).strip()[:70]
                say(f"  {time.monotonic() - started:.0f} s: {latest}")
    except BaseException:
        # The caller's lock must outlast every process that writes to its folder.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()
        log.unlink()
        raise
    if process.returncode:
        if cause := diagnose(log.read_text(errors="replace")):
            log.unlink()
            raise LabError(cause)
        print(*_tail(log, FAILURE_LINES), sep="\n", file=sys.stderr)
        if shutil.disk_usage(logs).free < FULL_BYTES:
            raise LabError(f"{title} failed, and the disk that holds {cache.root()} is full")
        raise LabError(f"{title} failed; the whole output is in {log}")
    log.unlink()
