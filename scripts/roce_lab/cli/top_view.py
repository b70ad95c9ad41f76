# SPDX-License-Identifier: GPL-2.0-only
# mypy: disable-error-code="import-not-found"
"""Draws `roce-lab top` with Rich, which top.py has put on the path."""

from collections.abc import Sequence

from rich.console import Console, Group
from rich.live import Live
from rich.segment import SegmentLines
from rich.table import Table
from rich.text import Text

from ..guests.gauges import Reading

_TITLES = {"in": "in\nbit/s", "out": "out\nbit/s", "queue": "queue\nbytes", "sent": "pauses\nsent",
           "heard": "pauses\nheard", "marks": "ECN\nmarks", "drops": "drops", "qps": "QPs",
           "resends": "resends"}
_OF_NODES = ("in", "out", "qps", "resends", "sent", "heard", "marks", "drops")
_OF_PORTS = ("in", "out", "queue", "sent", "heard", "marks", "drops")
_WIDE = 1000    # lines are cut at the terminal's edge, so that no figure is shortened or wrapped


def _short(number: float) -> str:
    for prefix in ("", "k", "M", "G", "T"):
        if number < (999.5 if prefix else 10000):
            break
        number /= 1000
    return f"{number:.3g}{prefix}" if prefix and number < 999.5 else f"{number:.0f}{prefix}"


def _cell(figure: str, before: Reading | None, now: Reading) -> Text:
    if (count := now.figures.get(figure)) is None:
        return Text("-")
    growth = count - before.figures[figure] if before and figure in before.figures else None
    if figure not in ("in", "out"):
        return Text(_short(count), "bold red" if (growth or 0) > 0 and figure != "qps" else "")
    # A reboot, a reload or `switch clear` sets a counter back.
    if not before or growth is None or growth < 0 or now.time <= before.time:
        return Text("-")
    return Text(_short(8 * growth / (now.time - before.time)))


def _tables(before: Sequence[Reading], now: Sequence[Reading]) -> Group:
    earlier = {(each.name, each.peer): each for each in before}
    tables = []
    for labels, figures, rows in (
            (["node", "state"], _OF_NODES, [each for each in now if not each.peer]),
            (["port", "peer", "state"], _OF_PORTS, [each for each in now if each.peer])):
        table = Table(*labels, box=None, pad_edge=False)
        for figure in figures:
            table.add_column(_TITLES[figure], justify="right", min_width=5)
        for row in rows:
            table.add_row(*map(Text, filter(None, (row.name, row.peer))),
                          Text(row.state, "" if row.state == "up" else "yellow"),
                          *(_cell(figure, earlier.get((row.name, row.peer)), row)
                            for figure in figures))
        tables += [Text(), table] if rows else []
    return Group(*tables[1:])


def print_once(before: Sequence[Reading], now: Sequence[Reading]) -> None:
    """Print the tables as plain text."""
    Console(width=_WIDE, height=_WIDE, color_system=None).print(_tables(before, now))


class Screen:
    """The terminal's alternate screen, for the length of a with block."""

    def __init__(self, name: str) -> None:
        self._console = Console(force_terminal=True)
        self._live = Live(console=self._console, screen=True, auto_refresh=False,
                          redirect_stdout=False, redirect_stderr=False)
        self._title = Text(f"lab {name}: q quits, arrows scroll", "reverse")
        self._first = 0
        self._shown: object = None

    def __enter__(self) -> None:
        self._live.start()

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def scroll(self, lines: int) -> None:
        """Move down the tables, or up."""
        self._first += lines

    def show(self, before: Sequence[Reading], now: Sequence[Reading]) -> None:
        """Draw, if anything has changed."""
        size = self._console.size
        if self._shown == (now, size, self._first):
            return
        title, *lines = self._console.render_lines(
            Group(self._title, _tables(before, now)), self._console.options.update_width(_WIDE),
            pad=False)
        self._first = max(0, min(self._first, len(lines) + 1 - size.height))
        self._live.update(SegmentLines([title, *lines[self._first:]], new_lines=True), refresh=True)
        self._shown = now, size, self._first
