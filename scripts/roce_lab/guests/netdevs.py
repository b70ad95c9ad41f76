# SPDX-License-Identifier: GPL-2.0-only
"""The socket between two nodes' netdevs, whose ends pass from one QEMU to the next."""

import contextlib
import fcntl
import socket
import termios
from collections.abc import Callable

_BYTES = 1 << 20    # as a cable holds, so that a sender seldom waits


def pair(stack: contextlib.ExitStack, kind: socket.SocketKind) -> list[socket.socket]:
    """Return the two ends."""
    ends = [stack.enter_context(end) for end in socket.socketpair(type=kind)]
    for end in ends:
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BYTES)
    return ends


def take(end: socket.socket) -> bytes:
    """Take all that waits. Linux writes a card's frame at once, so a stream is left between two."""
    taken = b""
    with contextlib.suppress(BlockingIOError):
        while data := end.recv(_BYTES, socket.MSG_DONTWAIT):
            taken += data
    return taken


def take_from_qemu(end: socket.socket, await_loop: Callable[[], None]) -> bytes:
    """Take what a stopped QEMU leaves unread. Nobody may write meanwhile.

    QEMU aborts if a stream that it saw ready is empty, so first its main loop must make a whole
    pass without reading. await_loop waits for one.
    """
    before = None
    while (waiting := fcntl.ioctl(end, termios.FIONREAD, bytes(4))) != before:
        before = waiting
        await_loop()
    return take(end)
