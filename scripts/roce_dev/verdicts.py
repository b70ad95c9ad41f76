# SPDX-License-Identifier: GPL-2.0-only
"""Remembers what a checker has found clean, by the content of all that the verdict depends on."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from roce_lab.host import cache

Item = TypeVar("Item")
Recipe = Iterable[str | bytes]
# What reads a tool's output has a part in every verdict.
_CHECKER_CODE = cache.digest(Path(__file__).with_name(name).read_bytes()
                             for name in ("commands.py", "lint.py", "user_c.py", "verdicts.py"))


def _name(recipe: Recipe) -> str:
    return cache.digest([_CHECKER_CODE, *recipe])


def each(items: Sequence[Item], recipe: Callable[[Item], Recipe],
         check: Callable[[Sequence[Item]], str], batch: int = 1) -> str:
    """Check, in batches and on every core, the items not known to be clean. Return the findings."""
    folder = cache.root() / "lint-verdicts"
    folder.mkdir(exist_ok=True)
    marks = [(item, folder / _name(recipe(item))) for item in items]
    unknown = [(item, mark) for item, mark in marks if not mark.exists()]

    def check_from(start: int) -> str:
        chosen = unknown[start:start + batch]
        if not (findings := check([item for item, _ in chosen])):
            for item, mark in chosen:
                # After an edit meanwhile, it is not known which text was checked.
                if mark.name == _name(recipe(item)):
                    mark.touch()
        return findings

    starts = range(0, len(unknown), batch)
    if len(starts) == 1:
        return check_from(0)    # in this thread, where a signal can end it
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        try:
            return "".join(pool.map(check_from, starts))
        finally:
            pool.shutdown(cancel_futures=True)


def whole(recipe: Callable[[], Recipe], check: Callable[[], str]) -> str:
    """Do the same for a check that cannot be divided."""
    return each([None], lambda _: recipe(), lambda _: check())
