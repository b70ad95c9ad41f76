# SPDX-License-Identifier: GPL-2.0-only
"""Builds roce-vfio-user, which serves the card to an unmodified QEMU, and `roce-lab serve`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ..base.lifetime import replace_process
from ..host import cache, sandbox, trees
from ..host.steps import JOBS, step
from . import checkout, sources

PROGRAM = "roce-vfio-user"
_SOURCES = ("vfio-user", "hw_model", "include")


def server() -> Path:
    """Return the server, with this checkout's model. No QEMU is built for it."""
    def build(folder: Path) -> None:
        objects = folder / "objects"
        step(f"building {PROGRAM}", sandbox.command(trees.base(), [
            "make", JOBS, f"O={sandbox.inside(objects)}",
            f"LIBVFIO_USER={sandbox.inside(sources.libvfio_user())}"],
            cwd=sandbox.SOURCE / _SOURCES[0]))
        checkout.publish(objects / PROGRAM, folder)

    return checkout.built("vfio-user", _SOURCES, build) / PROGRAM


def enter(arguments: Sequence[str]) -> NoReturn:
    """Replace this process with the server, which sees the host's files and network."""
    line = [*trees.on_host(server()), *arguments]
    cache.hold_across_exec()
    replace_process(line)
