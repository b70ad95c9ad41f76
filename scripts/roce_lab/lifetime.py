# SPDX-License-Identifier: GPL-2.0-only
"""How a command of the lab ends: by a failure, by a signal, or by becoming another program."""

import os
import signal
from collections.abc import Callable
from typing import NoReturn

from .report import LabError, say

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _stop(number: int, _frame: object) -> NoReturn:
    # A second signal must not cut the clean-up short.
    for each in _STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    raise SystemExit(128 + number)


def guarded(action: Callable[[], int]) -> int:
    """Return an action's status, with clean-up on a signal and one line for a failure."""
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    try:
        return action()
    except LabError as error:
        say(str(error))
        return error.status
    except OSError as error:
        say(str(error))
        return 1


def become(line: list[str]) -> NoReturn:
    """Replace this process with a command."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)   # Python ignores it, and that is inherited
    os.execvp(line[0], line)
