# SPDX-License-Identifier: GPL-2.0-only
"""Medians, ranges and ratios, as tables for the manual."""

import math
import statistics
from collections.abc import Sequence

from roce_lab.fabric.views import aligned

Row = Sequence[str]


def number(value: float) -> str:
    """Return three digits or more, with no exponent."""
    rounded = float(f"{value:.3g}")
    return f"{value:.{max(0, 2 - math.floor(math.log10(abs(rounded)))) if rounded else 0}f}"


def size(count: int) -> str:
    """Return a number of bytes in the largest unit that divides it."""
    unit = max(power for power in range(4) if count % 1024**power == 0)
    return f"{count // 1024**unit} {('B', 'KiB', 'MiB', 'GiB')[unit]}"


def spread(samples: Sequence[float]) -> str:
    """Return the median, and the range if there is one."""
    low, high = number(min(samples)), number(max(samples))
    return number(statistics.median(samples)) + f" ({low}-{high})" * (low != high)


def ratio(above: Sequence[float], below: Sequence[float]) -> float:
    """Return the ratio of two medians."""
    return statistics.median(above) / statistics.median(below)


def times(factor: float) -> str:
    """Return a ratio as text."""
    return f"{number(factor)}x"


def render(rows: Sequence[Row]) -> str:
    """Return a simple table of reStructuredText. The first row has the titles."""
    width = len(rows[0])
    titles, *body = cells = [[*row, *[""] * (width - len(row))] for row in rows]
    rule = ["=" * max(map(len, column)) for column in zip(*cells)]
    return "\n".join(aligned([rule, titles, rule, *body, rule], range(width)))


def show(*rows: Row) -> None:
    """Print a table."""
    print(render(rows), end="\n\n", flush=True)
