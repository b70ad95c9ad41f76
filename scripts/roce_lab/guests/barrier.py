# SPDX-License-Identifier: GPL-2.0-only
"""The host's side of roce-barrier. It works even when the guests' link does not."""

import threading

from ..base.report import LabError, UsageError
from .requests import MAX_WAITING, Request


class Barrier:
    """Lets one waiter go on each node whenever every node has one."""

    def __init__(self, nodes: int) -> None:
        self._waiters: list[list[Request]] = [[] for _ in range(nodes)]
        self._absent: dict[int, str] = {}   # why each of these nodes will not come
        self._finished: set[int] = set()    # those of them that a new boot does not bring back
        self._lock = threading.Lock()       # guards all three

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

    def withdraw_all(self, node: int) -> None:
        """Note that a node's guest has gone, with all its processes."""
        with self._lock:
            self._waiters[node] = []

    def retire(self, node: int, reason: str, for_good: bool = False) -> None:
        """Note that a node will not come, so that waiters fail rather than hang."""
        with self._lock:
            self._absent.setdefault(node, reason)
            if for_good:
                self._finished.add(node)
            self._settle()

    def rejoin(self, node: int) -> None:
        """Note that a node may come after all."""
        with self._lock:
            if node not in self._finished:
                self._absent.pop(node, None)

    def _settle(self) -> None:
        if all(self._waiters):
            for waiters in self._waiters:
                waiters.pop(0).succeed()
        if reason := next(iter(self._absent.values()), None):
            for waiters in self._waiters:
                while waiters:
                    waiters.pop().fail(LabError(f"{reason} without coming to this barrier"))
