# SPDX-License-Identifier: GPL-2.0-only
"""Threads that a signal need not wait for, unlike those of concurrent.futures."""

import queue
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def for_each(action: Callable[[T], object], items: Sequence[T]) -> None:
    """Call the action for all items at once. The first failure is raised as soon as it happens."""
    ends: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()

    def attempt(item: T) -> None:
        try:
            action(item)
        except Exception as error:
            ends.put(error)
        else:
            ends.put(None)

    for item in items:
        threading.Thread(target=attempt, args=[item], daemon=True).start()
    for _ in items:
        if failure := ends.get():
            raise failure
