# SPDX-License-Identifier: GPL-2.0-only
"""The names by which `make test` selects a part of the suite."""

import re
from fnmatch import fnmatch
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
# A file test_NAME.py belongs to the first part that has a pattern for NAME.
PARTS = {
    "interface": "interface",
    "model": "model",
    "sim": "sim sim_*",
    "host": "lab_host lab_output lab_cache fabric_files lint suite manual",
    "fuzz": "fuzz",
    "lab": "lab_*",
    "kernels": "kernels*",
    "packages": "packages* install*",
    "bench": "bench*",
    "verbs": "verbs* peers limits isolation tool* rdma_core gids namespaces",
    "wire": "traffic lossy bad_frames capture roce_v1 vlan mtu_mismatch",
    "ethernet": "netdev ethtool optics stats dcb*",
    "fabric": "fabric* incast",
    "applications": "hpc storage trading",
    "driver": "*",
}
WITHOUT_GUESTS = ("interface", "model", "sim", "host", "fuzz")


def part_of(path):
    name = Path(path).stem.removeprefix("test_")
    return next(part for part, patterns in PARTS.items()
                if any(fnmatch(name, pattern) for pattern in patterns.split()))


def expand(arguments, allowed):
    """Return pytest's paths, with each part's name replaced by its files."""
    paths = []
    for word in arguments:
        if word == FOLDER.name and allowed is not PARTS:
            names = allowed
        elif word == FOLDER.name or not re.fullmatch(r"[\w-]+", word):
            paths.append(word)
            continue
        elif word in allowed:
            names = [word]
        else:
            problem = f"{word!r} needs guests" if word in PARTS else f"there is no part {word!r}"
            raise pytest.UsageError(f"{problem}; choose from {', '.join(allowed)}")
        files = [str(path) for path in sorted(FOLDER.glob("test_*.py")) if part_of(path) in names]
        if not files:
            raise pytest.UsageError(f"there is no test file in {word!r}")
        paths += files
    return paths
