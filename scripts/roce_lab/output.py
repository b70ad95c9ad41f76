# SPDX-License-Identifier: GPL-2.0-only
"""Interleaves the output of several nodes by whole, labelled lines."""

import os
import signal
import threading

_LONGEST = 1 << 20
_writing = threading.Lock()


def write(fd: int, data: bytes) -> None:
    """Write it all. If the reader has gone, as `head` does, stop as on SIGPIPE."""
    with _writing:
        try:
            while data:
                data = data[os.write(fd, data):]
        except OSError:
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), fd)
            os.kill(os.getpid(), signal.SIGTERM)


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
