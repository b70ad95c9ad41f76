# SPDX-License-Identifier: GPL-2.0-only
"""Runs commands in a QEMU's monitor."""

import contextlib
import json
import socket
import struct
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..base.report import LabError

SECONDS = 180
_SILENT = "the node's QEMU does not answer"

Message = dict[str, Any]


class Refusal(LabError):
    """QEMU would not carry out a command."""


def connect(connection: socket.socket, path: Path, seconds: int) -> None:
    """Connect to a socket of QEMU's, and limit each wait on it.

    Its backlog holds only two. With Python's own timeout, a third would be refused at once.
    """
    connection.setblocking(True)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("2l", seconds, 0))
    try:
        connection.connect(str(path))
    except OSError:
        raise LabError(_SILENT) from None
    connection.settimeout(seconds)


class Monitor(contextlib.AbstractContextManager["Monitor"]):
    """A connection. QEMU serves one at a time, and keeps the next waiting."""

    def __init__(self, path: Path) -> None:
        self.events: list[Message] = []
        while True:
            target = path.resolve()
            try:
                self._open(path)
                return
            except LabError:
                if path.resolve() == target:    # or else the guest has migrated meanwhile
                    raise

    def _open(self, path: Path) -> None:
        self._connection = socket.socket(socket.AF_UNIX)
        self._stream = self._connection.makefile("rb")
        try:
            connect(self._connection, path, SECONDS)
            self.execute("qmp_capabilities")
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        self._stream.close()
        self._connection.close()

    def _next(self) -> Message:
        try:
            message: Message = json.loads(self._stream.readline())
        except (OSError, ValueError):
            raise LabError(_SILENT) from None
        if "event" in message:
            self.events.append(message)
        return message

    def send(self, command: str, arguments: Mapping[str, object] | None = None) -> None:
        """Start a command, for answer() to finish."""
        with contextlib.suppress(OSError):
            self._connection.sendall(
                json.dumps({"execute": command, "arguments": dict(arguments or {})}).encode())

    def answer(self) -> Any:
        """Return what the oldest command that has not been answered gives."""
        while "return" not in (message := self._next()):
            if "error" in message:
                raise Refusal(message["error"]["desc"])
        return message["return"]

    def execute(self, command: str, arguments: Mapping[str, object] | None = None) -> Any:
        """Return a command's answer."""
        self.send(command, arguments)
        return self.answer()

    def event(self, wanted: Callable[[Message], bool]) -> Message:
        """Return this connection's first event of a kind, waiting for it if need be."""
        while not (found := next(filter(wanted, self.events), None)):
            self._next()
        return found


def execute(path: Path, command: str, arguments: Mapping[str, object]) -> object:
    """Return a command's answer."""
    with Monitor(path) as monitor:
        return monitor.execute(command, arguments)
