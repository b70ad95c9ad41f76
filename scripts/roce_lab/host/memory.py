# SPDX-License-Identifier: GPL-2.0-only
"""How much memory the host can give this process and its children."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

# For each version of cgroups: its controllers in /proc/self/cgroup, its mount and its limit.
_CGROUPS = {"": ("sys/fs/cgroup", "memory.max"),
            "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes")}


@dataclass(frozen=True)
class Memory:
    """In MiB, with swap."""

    total: int
    free: int


def _cgroup_limits(root: Path) -> Iterator[int]:
    """A container may see its own group as the mount's top, so any level can be missing."""
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines():
            _, controllers, path = line.split(":", 2)
            group = PurePosixPath(path.lstrip("/"))
            for mount, name in filter(None, map(_CGROUPS.get, controllers.split(","))):
                for level in (group, *group.parents):
                    with contextlib.suppress(OSError, ValueError):  # no limit reads as "max"
                        yield int((root / mount / level / name).read_text()) >> 20


def of_host(root: Path = Path("/")) -> Memory:
    """Return the host's memory, or less if a cgroup allows less."""
    sizes = {name: int(size) >> 10 for name, size in
             re.findall(r"^(\w+): +(\d+) kB", (root / "proc/meminfo").read_text(), re.MULTILINE)}
    total = min([sizes["MemTotal"] + sizes.get("SwapTotal", 0), *_cgroup_limits(root)])
    return Memory(total, min(total, sizes.get("MemAvailable", total) + sizes.get("SwapFree", 0)))
