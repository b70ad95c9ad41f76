# SPDX-License-Identifier: GPL-2.0-only
"""Waits on the host."""

import time

from lib.cluster import SECONDS


def until(condition, pause=0.02):
    """Unlike a loop in a guest, this leaves its CPU to the work that is awaited."""
    deadline = time.monotonic() + SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(pause)
