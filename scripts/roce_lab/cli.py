# SPDX-License-Identifier: GPL-2.0-only
"""The command line."""

from . import toolchain


def main(argv: list[str]) -> int:
    """Run a command."""
    split = argv.index("--")
    toolchain.enter(argv[split + 1:], "--tools" in argv[:split])
