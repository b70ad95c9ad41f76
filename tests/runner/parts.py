# SPDX-License-Identifier: GPL-2.0-only
"""The parts of the suite: each folder of tests/ that holds tests, selected by its name."""

import re
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1]
PARTS = tuple(sorted({path.parent.name for path in FOLDER.glob("*/test_*.py")}))
WITHOUT_GUESTS = ("fuzz", "host", "interface", "model", "qemu", "sim")
# These can do with idle time. The vfio-user server drops a client that keeps it waiting.
PATIENT = tuple(part for part in WITHOUT_GUESTS if part != "qemu")


def part_of(path):
    return Path(path).parent.name


def expand(arguments, allowed):
    """Return pytest's paths, with each part's name replaced by its folder."""
    paths = []
    for word in arguments:
        if word == FOLDER.name and allowed is not PARTS:
            paths += [str(FOLDER / name) for name in allowed]
        elif word == FOLDER.name or not re.fullmatch(r"[\w-]+", word):
            paths.append(word)
        elif word in allowed:
            paths.append(str(FOLDER / word))
        else:
            problem = f"{word!r} needs guests" if word in PARTS else f"there is no part {word!r}"
            raise pytest.UsageError(f"{problem}; choose from {', '.join(allowed)}")
    return paths
