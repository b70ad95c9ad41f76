# SPDX-License-Identifier: GPL-2.0-only
"""Reads a guest's serial console, where its kernel prints warnings and worse."""

import re
import time
from pathlib import Path

REPORT_SECONDS = 60     # a limit on the wait for the end of one report
_SPLAT = re.compile(r"""^(?:\[[ 0-9.]+\]\ )?(?:
    -+\[\ cut\ here\ \]-+ | WARNING: | BUG: | kernel\ BUG\ at | Oops | Kernel\ panic | UBSAN: |
    general\ protection\ fault | watchdog:\ BUG: | (?:rcu:\ )?INFO:\ (?:task|rcu_|trying) |
    .*\bDMA-API:\ (?!debugging\ enabled|preallocated|Mapped\ at:) |
    DMAR:\ .*\bfault\b | unregister_netdevice:\ waiting | Call\ Trace:
)""", re.MULTILINE | re.VERBOSE)
_STAMP = r"\[[ 0-9.]+\] "
_OVERLAP = r"DMA-API: .*(?:cacheline tracking EEXIST|overlapping mappings of cacheline)"
_OPENING = rf"^{_STAMP}-+\[ cut here \]-+\n"
_BODY = r"(?:(?!.*(?:\[ cut here \]|\[ end trace )).*\n)*?"
# Verbs lets two regions share a page, as rping's do. The RDMA core maps it for each, and DMA
# debugging objects to that whatever the driver.
_PAGE_PINNED_TWICE = re.compile(
    rf"{_OPENING}{_STAMP}{_OVERLAP}.*\n{_BODY}{_STAMP} ib_umem_(?:get|dmabuf_map_pages)\+.*\n"
    rf"{_BODY}{_STAMP}-+\[ end trace .*\n", re.MULTILINE)
_CYCLE = rf"^{_STAMP}WARNING: possible circular locking dependency detected\n"
_CYCLE_BODY = r"(?:(?!.*(?:</TASK>|-> #)).*\n)*?"
# The hot-plug driver takes two locks of its own in both orders at any unplug, whatever the card.
_SLOT_LOCKS = re.compile(
    rf"{_CYCLE}{_CYCLE_BODY}{_STAMP}-> #1 \(pci_rescan_remove_lock\).*\n"
    rf"{_CYCLE_BODY}{_STAMP}-> #0 \(&ctrl->reset_lock\).*\n"
    rf"{_CYCLE_BODY}{_STAMP} </TASK>\n", re.MULTILINE)
# What may yet turn out to be one of these reports.
_UNFINISHED = re.compile(rf"{_OPENING}(?:{_STAMP}{_OVERLAP}.*\n{_BODY})?\Z|"
                         rf"{_CYCLE}(?:(?!.*</TASK>).*\n)*\Z", re.MULTILINE)


def find_splat(text: str) -> str:
    """Return the text from its first report of a kernel bug on, or nothing."""
    text = _SLOT_LOCKS.sub("", _PAGE_PINNED_TWICE.sub("", text))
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
        """Return any report that has begun since the last call, once it is clear what it is."""
        deadline = time.monotonic() + REPORT_SECONDS
        while True:
            text = self.text()
            end = text.rfind("\n") + 1
            if not _UNFINISHED.search(text, self._checked, end) or time.monotonic() > deadline:
                break
            time.sleep(0.02)
        start, self._checked = self._checked, end
        return find_splat(text[start:end])
