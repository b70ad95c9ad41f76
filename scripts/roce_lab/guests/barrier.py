# SPDX-License-Identifier: GPL-2.0-only
"""The host's side of roce-barrier. It works even when the guests' link does not."""

import threading

from ..base.report import LabError, UsageError
from .requests import MAX_WAITING, Request


class Barrier:
    """Lets one waiter go on each node whenever every node has one."""

    def __init__(self, nodes: int) -> None:
        self._waiters: list[list[Request]] = [[] for _ in range(nodes)]
        self._closed = ""   # why no waiter will be let go
        self._lock = threading.Lock()   # guards both

    def arrive(self, request: Request) -> None:
        """Note that a process has come to the barrier."""
        if request.arguments:
            raise UsageError("this takes no arguments, and waits until every node has called it")
        with self._lock:
            if len(self._waiters[request.node]) == MAX_WAITING:
                raise LabError(f"{MAX_WAITING} processes are waiting already")
            self._waiters[request.node].append(request)
            self._settle()

    def withdraw(self, node: int, ident: int) -> None:
        """Note that a process was killed, perhaps at the barrier."""
        with self._lock:
            self._waiters[node] = [each for each in self._waiters[node] if each.ident != ident]

    def retire(self, reason: str) -> None:
        """Note that a node will never come again, so that waiters fail rather than hang."""
        with self._lock:
            self._closed = self._closed or reason
            self._settle()

    def _settle(self) -> None:
        if all(self._waiters):
            for waiters in self._waiters:
                waiters.pop(0).succeed()
        if self._closed:
            for waiters in self._waiters:
                while waiters:
                    waiters.pop().fail(LabError(f"{self._closed} without coming to this barrier"))
