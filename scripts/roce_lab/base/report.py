# SPDX-License-Identifier: GPL-2.0-only
"""What the lab itself says to its user."""

import sys


class LabError(Exception):
    """A failure that the user can act on. Its text is shown without a traceback."""

    status = 1


class UsageError(LabError):
    """A mistake on the command line."""

    status = 2


def say(message: str) -> None:
    """Report on stderr, since stdout belongs to the guests' commands."""
    sys.stderr.write(f"roce-lab: {message}\n")
    sys.stderr.flush()
