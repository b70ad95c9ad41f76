# SPDX-License-Identifier: GPL-2.0-only
"""How a command of the lab ends: by a failure, by a signal, or by becoming another program."""

import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from . import output
from .report import LabError, say

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _stop(number: int, _frame: object) -> NoReturn:
    # A second signal must not cut the clean-up short.
    for each in _STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    raise SystemExit(128 + number)


def _status_of(action: Callable[[], int]) -> int:
    try:
        return action()
    except LabError as error:
        say(str(error))
        return error.status
    except OSError as error:
        say(str(error))
        return 1
    except SystemExit as end:
        if end.code:
            raise
        return 0    # argparse has printed the help


def guarded(action: Callable[[], int]) -> int:
    """Return an action's status, with clean-up on a signal and one line for a failure."""
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    output.take_over()
    status = _status_of(action)
    sys.stdout.flush()
    if lost := output.failure():
        say(str(lost))
        return status or lost.status
    return status


def replace_process(line: list[str]) -> NoReturn:
    """Replace this process with a command."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)   # Python ignores it, and that is inherited
    os.execvp(line[0], line)
