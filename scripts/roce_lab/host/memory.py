# SPDX-License-Identifier: GPL-2.0-only
"""How much memory the host can give this process and its children."""

import re
from dataclasses import dataclass
from pathlib import Path

from . import cgroups


@dataclass(frozen=True)
class Memory:
    """In MiB, with swap."""

    total: int
    free: int


def of_host(root: Path = Path("/")) -> Memory:
    """Return the host's memory, or less if a cgroup allows less."""
    sizes = {name: int(size) >> 10 for name, size in
             re.findall(r"^(\w+): +(\d+) kB", (root / "proc/meminfo").read_text(), re.MULTILINE)}
    limits = [limit >> 20 for folder in cgroups.folders(root, "memory")
              for name in ("memory.max", "memory.limit_in_bytes")
              for limit in cgroups.numbers(folder, name)]
    total = min([sizes["MemTotal"] + sizes.get("SwapTotal", 0), *limits])
    return Memory(total, min(total, sizes.get("MemAvailable", total) + sizes.get("SwapFree", 0)))
