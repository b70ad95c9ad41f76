# SPDX-License-Identifier: GPL-2.0-only
"""Passes a lab from one test to the next, as long as nothing has gone wrong in it."""

from ..base.report import LabError
from .errors import is_expected
from .lab import Lab

__tracebackhide__ = is_expected


class Pool:
    """Keeps the latest lab, and remembers which ones do not boot."""

    def __init__(self) -> None:
        self._kept: Lab | None = None
        self._failures: list[tuple[Lab, str]] = []

    def take(self, wanted: Lab, reuse: bool) -> Lab:
        """Return a running lab: the one that is kept if it is the same, or else this one."""
        if reuse and self._kept and self._kept.running and self._kept.options == wanted.options:
            kept, self._kept = self._kept, None
            kept.forget()
            return kept
        self.close()
        for failed, why in self._failures:
            if failed.options == wanted.options:
                raise LabError(why)
        try:
            wanted.start()
        except LabError as error:
            self._failures.append((wanted, str(error)))
            raise
        return wanted

    def keep(self, lab: Lab) -> None:
        """End the lab's commands, and keep it unless it fails its check."""
        try:
            for process in lab.processes:
                if process.running:
                    process.kill()
            lab.check()
        except BaseException:
            lab.close()
            raise
        self.close()
        self._kept = lab

    def close(self) -> None:
        """Shut down the lab that is kept."""
        if self._kept:
            self._kept.close()
        self._kept = None
