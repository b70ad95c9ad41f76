# SPDX-License-Identifier: GPL-2.0-only
"""The kernels that guests can boot."""

from dataclasses import dataclass
from pathlib import Path

from . import cache, sandbox, sources, trees
from .steps import JOBS, step


@dataclass(frozen=True)
class Kernel:
    """A kernel to boot, and to build the module against."""

    name: str               # unique to this build of it
    image: Path
    headers: Path           # KDIR, as a sandbox names it
    modules: Path | None    # None if all that the guests need is built in
    kunit: bool = False


def stock() -> Kernel:
    """Return Debian 13's kernel."""
    tree = trees.base()
    (modules,) = (tree / "usr/lib/modules").iterdir()
    return Kernel("stock", tree / f"boot/vmlinuz-{modules.name}",
                  Path(f"/usr/src/linux-headers-{modules.name}"), modules)


def debug() -> Kernel:
    """Return a kernel with KUnit and the run-time checkers."""
    source = sources.linux()
    config = Path("scripts/config/debug-kernel.config")
    options = [line for line in (cache.CHECKOUT / config).read_text().splitlines()
               if "CONFIG_" in line]

    def build(folder: Path) -> None:
        step("building the debug kernel (about 10 minutes, once)", sandbox.command(
            trees.base(), ["sh", sandbox.SOURCE / "scripts/build-debug-kernel",
                           sandbox.inside(source), sandbox.SOURCE / config, JOBS],
            cwd=sandbox.inside(folder)))

    folder = cache.entry("debug-kernel", [source.parent.name, *options], build, resumable=True)
    return Kernel(folder.name, folder / "vmlinux", sandbox.inside(folder), None, kunit=True)


BY_NAME = {"stock": stock, "debug": debug}
