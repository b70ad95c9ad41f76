# SPDX-License-Identifier: GPL-2.0-only
"""A command in a guest."""

import os
import re
import shlex
import signal
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..base.report import UsageError
from .errors import CommandFailed, GuestFailed, TimedOut, is_expected

if TYPE_CHECKING:
    from .node import Node

__tracebackhide__ = is_expected

# Limits on a hang, far above what anything needs on a slow and busy host.
SECONDS = 180
KILL_SECONDS = 30
_POLL_SECONDS = 0.02
_SHOWN = 4000   # characters of each stream, in a message

Word = str | int | float | os.PathLike[str]
CommandLine = str | Sequence[Word]


def as_words(words: Iterable[Word]) -> list[str]:
    """Return the text of each word."""
    return [str(word) if isinstance(word, int | float) else os.fsdecode(word) for word in words]


@dataclass(frozen=True)
class Result:
    """How a command ended."""

    status: int
    stdout: str
    stderr: str


class Process:
    """A command that Node.start() has started."""

    def __init__(self, node: "Node", command: CommandLine) -> None:
        argv = ["sh", "-ec", "--", command] if isinstance(command, str) else as_words(command)
        if not argv or "\0" in "".join(argv):
            raise UsageError(f"{command!r} is no command: it is empty, or holds a NUL")
        self._name = f"{node.name}: {command if isinstance(command, str) else shlex.join(argv)}"
        self._stdout, self._stderr = bytearray(), bytearray()
        node.guest.settle()     # it may be coming back from a reboot
        self._command = node.guest.agent.spawn(argv, self._stdout.extend, self._stderr.extend)

    @property
    def stdout(self) -> str:
        """What it has printed so far."""
        return self._stdout.decode(errors="replace")

    @property
    def stderr(self) -> str:
        """What it has printed on its standard error so far."""
        return self._stderr.decode(errors="replace")

    @property
    def running(self) -> bool:
        """Whether it has yet to end."""
        return self._command.status is None

    def __str__(self) -> str:
        state = "still running" if self.running else f"status {self._command.status}"
        return f"{self._name}\n({state})\n{self.stdout[-_SHOWN:]}{self.stderr[-_SHOWN:]}"

    def wait(self, timeout: float | None = SECONDS, check: bool = True) -> Result:
        """Return its Result. If check is set, a status other than 0 raises CommandFailed."""
        status = self._command.wait(timeout)
        if status is None:
            raise TimedOut(f"no end after {timeout} s: {self}")
        if self._command.lost:
            raise GuestFailed(f"the guest stopped during {self}")
        result = Result(status, self.stdout, self.stderr)
        if check and status:
            raise CommandFailed(str(self), result)
        return result

    def wait_for(self, has_come: Callable[[], object], what: str,
                 timeout: float | None = SECONDS) -> None:
        """Wait until a function returns true, which must happen before the command ends."""
        started = time.monotonic()
        while True:
            ended = not self.running
            late = timeout is not None and time.monotonic() - started > timeout
            if has_come():
                return
            if ended:
                raise CommandFailed(f"{what} never came from {self}", self.wait(check=False))
            if late:
                raise TimedOut(f"{what} did not come in {timeout} s from {self}")
            self._command.wait(_POLL_SECONDS)

    def wait_for_output(self, text: str, timeout: float | None = SECONDS) -> None:
        """Wait until it has printed the text. A C program may need `stdbuf -oL` in front."""
        self.wait_for(lambda: text in self.stdout or text in self.stderr, repr(text), timeout)

    def wait_for_more(self, pattern: str, count: int = 1, timeout: float | None = SECONDS) -> None:
        """Wait until stdout has so many more matches of a regular expression than it has now."""
        enough = len(re.findall(pattern, self.stdout)) + count
        self.wait_for(lambda: len(re.findall(pattern, self.stdout)) >= enough, f"more {pattern!r}",
                      timeout)

    def send_signal(self, number: int) -> None:
        """Signal it and its children."""
        self._command.signal(number)

    def kill(self, number: int = signal.SIGKILL) -> Result:
        """Signal it and its children, and return its Result."""
        self.send_signal(number)
        return self.wait(KILL_SECONDS, check=False)
