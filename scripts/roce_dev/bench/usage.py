# SPDX-License-Identifier: GPL-2.0-only
"""The processes that this one has started, and their use of the host's CPU and memory."""

import contextlib
import ctypes
import os
import re
import time
from collections.abc import Iterable
from pathlib import Path

from roce_lab.base.report import LabError


def descendants() -> set[int]:
    """Return the ids of this process's children, of theirs, and so on."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_bytes().rpartition(b")")[2].split()[1])
    found: set[int] = set()
    generation = {os.getpid()}
    while generation := {pid for pid, parent in parents.items() if parent in generation}:
        found |= generation
    return found


def cpu_seconds(pids: Iterable[int]) -> float:
    """Return the time that all threads of these processes have run for."""
    total = 0.0
    for pid in pids:
        clock = ctypes.c_int()
        if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
            raise LabError(f"cannot read the CPU time of process {pid}: {os.strerror(error)}")
        total += time.clock_gettime(clock.value)
    return total


def memory(pids: Iterable[int]) -> float:
    """Return the MiB that these processes have in memory. A page that they share counts once."""
    total = 0
    for pid in pids:
        with contextlib.suppress(OSError):
            sizes = Path(f"/proc/{pid}/smaps_rollup").read_text()
            total += sum(map(int, re.findall(r"^Pss: +(\d+)", sizes, re.MULTILINE)))
    return total / 1024
