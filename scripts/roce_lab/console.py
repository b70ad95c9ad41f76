# SPDX-License-Identifier: GPL-2.0-only
"""Reads a guest's serial console, where its kernel prints warnings and worse."""

import re
from pathlib import Path

_SPLAT = re.compile(r"""^(?:\[[ 0-9.]+\]\ )?(?:
    -+\[\ cut\ here\ \]-+ | WARNING: | BUG: | kernel\ BUG\ at | Oops | Kernel\ panic | UBSAN: |
    general\ protection\ fault | watchdog:\ BUG: | (?:rcu:\ )?INFO:\ (?:task|rcu_|trying) |
    .*\bDMA-API:\ (?!debugging\ enabled|preallocated) |
    DMAR:\ .*\bfault\b | unregister_netdevice:\ waiting | Call\ Trace:
)""", re.MULTILINE | re.VERBOSE)


def find_splat(text: str) -> str:
    """Return the text from its first report of a kernel bug on, or nothing."""
    match = _SPLAT.search(text)
    return text[match.start():] if match else ""


class Console:
    """The file that QEMU writes a guest's console to."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._checked = 0
        path.touch()

    def text(self) -> str:
        """Return all that the guest has printed."""
        return self._path.read_text(errors="replace")

    def new_splat(self) -> str:
        """Return any report that has begun since the last call."""
        text = self.text()
        start, self._checked = self._checked, text.rfind("\n") + 1
        return find_splat(text[start:])
