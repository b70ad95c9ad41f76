# SPDX-License-Identifier: GPL-2.0-only
"""`roce-lab top`: the nodes and the switches' ports of a lab that is up, live."""

import contextlib
import os
import select
import signal
import sys
import termios
import threading
import time
import tty
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..base.report import LabError, say
from ..guests.gauges import Reading
from ..host import debugger
from . import client

if TYPE_CHECKING:
    from .top_view import Screen

POLL_SECONDS = 0.1
_SCROLL = {b"j": 1, b"\x1b[B": 1, b"k": -1, b"\x1b[A": -1, b" ": 10, b"\x1b[6~": 10,
           b"\x1b[5~": -10}


class _Samples:
    """The latest two samples. A thread takes them, so that a slow guest holds up no key."""

    def __init__(self, name: str, interval: float) -> None:
        self.pair: tuple[list[Reading], list[Reading]] = ([], client.readings(name))
        self.failure: LabError | None = None
        self._name = name
        self._interval = interval

    def take(self) -> None:
        """Wait for the interval, and take one more."""
        time.sleep(self._interval)
        self.pair = self.pair[1], client.readings(self._name)

    def keep_taking(self) -> None:
        """Return when the lab gives no more."""
        try:
            while True:
                self.take()
        except LabError as error:
            self.failure = error


@contextlib.contextmanager
def _keys() -> Iterator[list[int]]:
    """Yield the terminal from which single keys can be read, if there is one."""
    if not os.isatty(0):
        yield []
        return
    saved = termios.tcgetattr(0)
    # Ctrl-Z and Ctrl-\ would leave the shell on this program's screen.
    before = {each: signal.signal(each, signal.SIG_IGN)
              for each in (signal.SIGTSTP, signal.SIGQUIT)}
    try:
        tty.setcbreak(0)
        yield [0]
    finally:
        with contextlib.suppress(termios.error):    # it has hung up
            termios.tcsetattr(0, termios.TCSAFLUSH, saved)
        for each, handler in before.items():
            signal.signal(each, handler)


def _watch(samples: _Samples, screen: "Screen") -> None:
    threading.Thread(target=samples.keep_taking, daemon=True).start()
    with _keys() as keyboard, screen:
        while not samples.failure:
            screen.show(*samples.pair)
            if select.select(keyboard, [], [], POLL_SECONDS)[0]:
                if not (typed := os.read(0, 64)) or b"q" in typed.lower():
                    return
                screen.scroll(sum(lines * typed.count(key) for key, lines in _SCROLL.items()))


def top(name: str, interval: float) -> int:
    """Show the lab until q is pressed or it goes down. With no terminal, print one sample."""
    client.readings(name)   # before a download
    # Rich is pure Python, so the host's interpreter can use the layer's copy.
    sys.path.insert(0, str(debugger.tree() / "usr/lib/python3/dist-packages"))
    from . import top_view

    samples = _Samples(name, interval)
    if not os.isatty(1) or os.environ.get("TERM", "dumb") in ("dumb", "unknown"):
        samples.take()
        top_view.print_once(*samples.pair)
        return 0
    _watch(samples, top_view.Screen(name))
    if samples.failure:
        if not isinstance(samples.failure, client.LabGone):
            raise samples.failure
        say("the lab has gone down")
    return 0
