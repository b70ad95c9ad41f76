# SPDX-License-Identifier: GPL-2.0-only
"""`make soak`: the tests that take too long for `make test`."""

from . import suite


def main(arguments: list[str]) -> int:
    """Become pytest, for the cases marked soak."""
    # Collecting the model's cases would run them all, and none is marked.
    return suite.main(["-m", "soak", "--ignore=tests/test_model.py", *arguments])
