# SPDX-License-Identifier: GPL-2.0-only
"""Debian's sources of QEMU, rdma-core and Linux, matching the tree."""

from collections.abc import Sequence
from pathlib import Path

from ..host import cache, sandbox, trees
from ..host.steps import step

_QEMU = ("source", "qemu")


def _recipe(request: Sequence[str], prepare: str = "") -> list[str]:
    return [trees.base().parent.name, *request, prepare]


def _fetched(name: str, request: Sequence[str], prepare: str = "") -> Path:
    tree = trees.base()

    def build(folder: Path) -> None:
        inner = sandbox.inside(folder)
        step(f"fetching the source of {name} (once)", sandbox.command(
            tree, ["sh", sandbox.SOURCE / "scripts/fetch", *request], cwd=inner, network=True))
        if prepare:
            step(f"configuring {name}",
                 sandbox.command(tree, ["sh", "-ec", prepare], cwd=inner / "source"))

    return cache.entry(f"{name}-source", _recipe(request, prepare), build,
                       downloads=f"the source of {name}") / "source"


def qemu() -> Path:
    """Return QEMU's source."""
    return _fetched("qemu", _QEMU)


def qemu_name() -> str:
    """Return a name for what qemu() would fetch."""
    return cache.place("qemu-source", _recipe(_QEMU)).name


def rdma_core() -> Path:
    """Return rdma-core's source, with the private headers that a provider needs in build/."""
    return _fetched("rdma-core", ["source", "rdma-core"],
                    "cmake -B build -G Ninja -DNO_MAN_PAGES=1 -DNO_PYVERBS=1; "
                    "ninja -C build kern-abi")


def linux() -> Path:
    """Return the source of the stock kernel's series."""
    return _fetched("linux", ["linux"])
