# SPDX-License-Identifier: GPL-2.0-only
"""Writes to stdout and stderr, and interleaves the output of several nodes by labelled lines."""

import errno
import io
import os
import select
import signal
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from .report import LabError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

Sink = Callable[[bytes], object]

_LONGEST = 1 << 20
_NAMES = {1: "standard output", 2: "standard error"}
# Each keeps lines whole, and guards its stream's entry in _errors.
_writing = {fd: threading.Lock() for fd in _NAMES}
_errors: dict[int, OSError] = {}


class ReaderGone(LabError):
    """A pipe was closed, as `head` does."""

    status = 128 + signal.SIGPIPE


def write(fd: int, data: bytes) -> None:
    """Write it all, however long that takes. After an error, which failure() gives, drop it."""
    if not data:
        return
    with _writing[1 if os.path.sameopenfile(1, fd) else fd]:
        while data and fd not in _errors:
            try:
                data = data[os.write(fd, data):]
            except BlockingIOError:
                # Any process that shares the stream may have made it non-blocking.
                select.select([], [fd], [])
            except OSError as error:
                _errors[fd] = error


def busy() -> bool:
    """Return whether something waits to be written."""
    return any(lock.locked() for lock in _writing.values())


def failure() -> LabError | None:
    """Return why output has been lost, if any has."""
    for fd, name in _NAMES.items():
        if error := _errors.get(fd):
            kind = ReaderGone if error.errno == errno.EPIPE else LabError
            return kind(f"cannot write to {name}: {error.strerror}")
    return None


def must_stop() -> bool:
    """Return whether it is pointless to go on. Work is worth more than its messages."""
    return 1 in _errors or isinstance(failure(), ReaderGone)


def redirect(fd: int) -> None:
    """Send both streams to a file from now on."""
    for stream in _NAMES:
        os.dup2(fd, stream)
    _errors.clear()


class _Stream(io.FileIO):
    def write(self, buffer: "ReadableBuffer") -> int:
        data = bytes(buffer)
        write(self.fileno(), data)
        return len(data)


def take_over() -> None:
    """Make print() and its like go through write()."""
    # The next file to be opened would stand in for a closed stream. Writes to stdout still fail.
    for fd, mode in enumerate([os.O_RDONLY, os.O_RDONLY, os.O_WRONLY]):
        try:
            os.fstat(fd)
        except OSError:
            os.set_inheritable(os.open(os.devnull, mode), True)
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(_Stream(fd, "w", closefd=False), errors=errors, line_buffering=True)
        for fd, errors in ((1, "surrogateescape"), (2, "backslashreplace")))


class Lines:
    """A sink that starts each line with a label."""

    def __init__(self, label: str, fd: int) -> None:
        self._prefix = f"[{label}] ".encode()
        self._fd = fd
        self._partial = b""

    def __call__(self, data: bytes) -> None:
        *lines, self._partial = (self._partial + data).split(b"\n")
        write(self._fd, b"".join(self._prefix + line + b"\n" for line in lines))
        if len(self._partial) > _LONGEST:
            self.flush()

    def flush(self) -> None:
        """Write a last line that has no end."""
        if self._partial:
            self(b"\n")
