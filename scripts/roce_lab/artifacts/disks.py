# SPDX-License-Identifier: GPL-2.0-only
"""Packs trees into the read-only disks from which guests run."""

import os
import shutil
from pathlib import Path

from ..host import cache, sandbox, trees
from ..host.steps import step


def _pack(title: str, files: Path, folder: Path) -> None:
    step(title, sandbox.command(trees.base(), [
        "mkfs.erofs", "--all-root", "-x-1", sandbox.inside(folder / "root.img"),
        sandbox.inside(files)]))


def whole(tree: Path) -> Path:
    """Return a tree as a read-only disk."""
    def build(folder: Path) -> None:
        _pack("making the guests' root disk", tree, folder)

    return cache.entry("disk", [tree.parent.name], build) / "root.img"


def layer(tree: Path) -> Path:
    """Return what a layer does not share with the base tree, as a disk to lay over that."""
    below = trees.base()

    def build(folder: Path) -> None:
        def link_if_new(source: str, target: str) -> None:
            old = below / Path(source).relative_to(tree)
            if not (os.path.lexists(old) and os.path.samestat(old.lstat(), os.lstat(source))):
                os.link(source, target)

        shutil.copytree(tree, folder / "new", symlinks=True, copy_function=link_if_new)
        _pack("making the disk of added packages", folder / "new", folder)
        shutil.rmtree(folder / "new")

    return cache.entry("layer-disk", [tree.parent.name], build) / "root.img"
