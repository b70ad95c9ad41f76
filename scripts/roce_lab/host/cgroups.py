# SPDX-License-Identifier: GPL-2.0-only
"""The cgroups that limit this process."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath


def folders(root: Path, controller: str) -> Iterator[Path]:
    """Yield the folder of its group and of each above that, in both versions of cgroups.

    A container may see its own group as the mount's top, so any of them can be missing.
    """
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines():
            _, controllers, path = line.split(":", 2)
            group = PurePosixPath(path.lstrip("/"))
            if not controllers or controller in controllers.split(","):
                mount = root / "sys/fs/cgroup" / (controller if controllers else "")
                yield from (mount / level for level in (group, *group.parents))


def numbers(folder: Path, *names: str) -> list[int]:
    """Return those in these files, or none if a file is missing or sets no limit."""
    try:
        found = [int(word) for name in names for word in (folder / name).read_text().split()]
    except (OSError, ValueError):   # no limit reads as "max"
        return []
    return found if all(number > 0 for number in found) else []


def usable_cpus(root: Path = Path("/")) -> float:
    """Return how many CPUs this process and its children can keep busy."""
    quotas = (numbers(folder, "cpu.max") or numbers(folder, "cpu.cfs_quota_us", "cpu.cfs_period_us")
              for folder in folders(root, "cpu"))
    return min([len(os.sched_getaffinity(0)),
                *(quota / period for quota, period in filter(None, quotas))])
