# SPDX-License-Identifier: GPL-2.0-only
"""Talks to a lab that `roce-lab up` has left running.

Its daemon listens on an abstract socket, which vanishes with it. A client
sends one request, gets a line of JSON, and for a shell then speaks the
agent's protocol, which the daemon relays.
"""

import errno
import json
import os
import socket
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..base import output
from ..base.report import LabError, UsageError, say
from ..guests.gauges import Reading
from ..host import cache

SWITCH_PROGRAM = "roce-lab switch"
# Any other request is a node's number.
TOP = 249       # a line of JSON follows each of these but DOWN, with the command's words
GDB = 250
SAVE = 251
MIGRATE = 252
FAULT = 253
SWITCH = 254
DOWN = 255


class LabGone(LabError):
    """No daemon answers."""


class Answer(NamedTuple):
    """The daemon's line of JSON."""

    status: int
    messages: list[str]


def address(name: str) -> str:
    """Return where the daemon of a named lab listens."""
    return f"\0roce-lab-{os.geteuid()}-{cache.digest([str(cache.root()), name])}"


def flag(name: str) -> str:
    """Return what a command needs in order to mean this lab."""
    return "" if name == "default" else f" --name {name}"


def is_ours(connection: socket.socket) -> bool:
    """An abstract socket has no permissions, so each end checks the other's user."""
    peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3I"))
    return bool(struct.unpack("3I", peer)[1] == os.geteuid())


def is_up(name: str) -> bool:
    """Return whether a lab has this name. One that is booting listens, but accepts nobody yet."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.setblocking(False)
        error = connection.connect_ex(address(name))
        return error == errno.EAGAIN or (not error and is_ours(connection))


def _call(name: str, what: int, more: bytes) -> tuple[socket.socket, Answer]:
    connection = socket.socket(socket.AF_UNIX)
    if connection.connect_ex(address(name)) or not is_ours(connection):
        raise LabGone(f"no lab is up; start one with: roce-lab up{flag(name)}")
    try:
        connection.sendall(bytes([what]) + more)
        with connection.makefile("rb", buffering=0) as stream:
            answer = Answer(*json.loads(stream.readline()))
    except (ConnectionError, ValueError):
        raise LabGone("the lab went down before it answered") from None
    return connection, answer


def request(name: str, what: int, more: bytes = b"") -> tuple[socket.socket, int]:
    """Ask the daemon, show what it says, and return the connection and its status."""
    connection, answer = _call(name, what, more)
    for line in answer.messages:
        say(line)
    return connection, answer.status


def _ask(name: str, command: int, words: Sequence[str]) -> int:
    connection, status = request(name, command, json.dumps(words).encode() + b"\n")
    with connection, connection.makefile("rb") as stream:
        output.write(1, stream.read())
    return status


def _query(name: str, command: int, words: Sequence[str]) -> Any:
    connection, answer = _call(name, command, json.dumps(words).encode() + b"\n")
    with connection, connection.makefile("rb") as stream:
        if answer.status:
            kind = UsageError if answer.status == UsageError.status else LabError
            raise kind("\n".join(answer.messages))
        try:
            return json.load(stream)
        except (ConnectionError, ValueError):
            raise LabGone("the lab went down before it answered") from None


def readings(name: str) -> list[Reading]:
    """Return the present figures of the nodes and the switches' ports."""
    return [Reading(**each) for each in _query(name, TOP, [])]


def gdb_port(name: str, node: int) -> Path:
    """Return the socket for a node's debugger."""
    return Path(_query(name, GDB, [str(node)]))


def switch(name: str, words: Sequence[str]) -> int:
    """Show or change the cluster's switches."""
    return _ask(name, SWITCH, words)


def fault(name: str, node: int, words: Sequence[str]) -> int:
    """Inject a fault into a node's NIC."""
    return _ask(name, FAULT, [str(node), *words])


def migrate(name: str, node: int) -> int:
    """Move a node to a new QEMU process."""
    return _ask(name, MIGRATE, [str(node)])


def save(name: str, folder: Path) -> int:
    """Write the whole lab to a folder, whose path is absolute."""
    return _ask(name, SAVE, [str(folder)])


def down(name: str) -> int:
    """Shut the cluster down. The status is 1 if anything went wrong while it was up."""
    connection, status = request(name, DOWN)
    connection.close()
    return status
