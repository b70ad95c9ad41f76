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


def pack_layer(tree: Path, folder: Path) -> None:
    """Write what a tree does not share with the base tree to the folder's root.img."""
    below = trees.base()

    def link_if_new(source: str, target: str) -> None:
        old = below / Path(source).relative_to(tree)
        if not (os.path.lexists(old) and os.path.samestat(old.lstat(), os.lstat(source))):
            os.link(source, target)

    shutil.rmtree(folder / "new", ignore_errors=True)
    shutil.copytree(tree, folder / "new", symlinks=True, copy_function=link_if_new)
    _pack("making the disk of added packages", folder / "new", folder)
    shutil.rmtree(folder / "new")


def layer(tree: Path) -> Path:
    """Return a layer as a disk to lay over the base tree's."""
    return cache.entry("layer-disk", [tree.parent.name],
                       lambda folder: pack_layer(tree, folder)) / "root.img"
