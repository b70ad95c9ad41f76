# SPDX-License-Identifier: GPL-2.0-only
"""What the API raises, besides LabError and UsageError."""

from typing import TYPE_CHECKING

from ..base.report import LabError

if TYPE_CHECKING:
    from .process import Result


class CommandFailed(LabError):
    """A command ended with a status other than 0, or before what was awaited of it."""

    def __init__(self, message: str, result: "Result") -> None:
        super().__init__(message, result)
        self.result = result

    def __str__(self) -> str:
        return str(self.args[0])


class TimedOut(LabError):
    """A wait reached its timeout."""


class GuestFailed(LabError):
    """A guest stopped or ran out of memory, its kernel reported a bug, or the network stopped."""


def is_expected(raised: object) -> bool:
    """As __tracebackhide__, this ends pytest's traceback at the caller, unless the bug is ours."""
    return isinstance(getattr(raised, "value", None), LabError)
