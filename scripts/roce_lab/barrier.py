# SPDX-License-Identifier: GPL-2.0-only
"""The host's side of roce-barrier. It works even when the guests' link does not."""

import threading
from collections.abc import Callable

from .agent import Kind


class Barrier:
    """Lets one waiter go on each node whenever every node has one."""

    def __init__(self, nodes: int, release: Callable[[int, int, bytes], None]) -> None:
        self._release = release
        self._waiters: list[list[int]] = [[] for _ in range(nodes)]
        self._retired: set[int] = set()
        self._lock = threading.Lock()   # guards both

    def receive(self, node: int, kind: Kind, ident: int, _data: bytes) -> None:
        """Note that a process has come to the barrier, or was killed there."""
        with self._lock:
            if kind == Kind.ARRIVE:
                self._waiters[node].append(ident)
            elif ident in self._waiters[node]:
                self._waiters[node].remove(ident)
            self._settle()

    def retire(self, node: int) -> None:
        """Note that a node will never come again, so that waiters fail rather than hang."""
        with self._lock:
            self._retired.add(node)
            self._settle()

    def _settle(self) -> None:
        if all(self._waiters):
            for node, waiters in enumerate(self._waiters):
                self._release(node, waiters.pop(0), b"go")
        if self._retired:
            reason = f"node{min(self._retired)}'s command ended without coming to this barrier"
            for node, waiters in enumerate(self._waiters):
                while waiters:
                    self._release(node, waiters.pop(), reason.encode())
