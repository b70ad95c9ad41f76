# SPDX-License-Identifier: GPL-2.0-only
"""Runs a command for its status and output."""

import subprocess
from collections.abc import Sequence


def capture(line: Sequence[str], merged: bool = False) -> "subprocess.CompletedProcess[str]":
    """Give it no input. With merged, its errors are among its output."""
    return subprocess.run(line, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT if merged else subprocess.PIPE, text=True,
                          errors="replace", check=False)
