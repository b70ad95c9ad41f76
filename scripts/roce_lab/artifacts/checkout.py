# SPDX-License-Identifier: GPL-2.0-only
"""Tracks the checkout's sources, so that a build runs only when they have changed."""

import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ..base.report import LabError
from ..host import cache, trees

# What `make` at the top level leaves among the driver's sources.
_OBJECTS = (".o", ".ko", ".mod", ".mod.c", ".order", ".probe", "probed.h", ".pyc")


def sources(names: Sequence[str]) -> dict[str, bytes]:
    """Return the contents of the named files and folders, by path within the checkout."""
    found = {}
    for name in names:
        top = cache.CHECKOUT / name
        for path in [top, *sorted(top.rglob("*"))]:
            if path.is_file() and path.name[0] != "." and not path.name.endswith(_OBJECTS):
                found[str(path.relative_to(cache.CHECKOUT))] = path.read_bytes()
    return found


def mirror(files: dict[str, bytes], folder: Path) -> None:
    """Write sources into a folder, touching only what differs."""
    for name, content in files.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def _backdated(names: Iterable[str], objects: Path) -> bool:
    """Return whether a source came after the objects with an earlier date, as dpkg and tar do."""
    made = max((path.lstat().st_mtime_ns for path in objects.rglob("*")), default=0)
    return any(status.st_mtime_ns < made < status.st_ctime_ns
               for status in ((cache.CHECKOUT / name).stat() for name in names))


def built(name: str, inputs: Sequence[str], build: Callable[[Path], None],
          against: str = "") -> Path:
    """Return this checkout's folder for a product, rebuilt if its inputs have changed.

    A build keeps its intermediate files in the folder's objects/. If it also depends on
    something outside the checkout, against names the version of that.
    """
    if not (cache.CHECKOUT / inputs[0]).exists():
        raise LabError(f"{inputs[0]} is missing from {cache.CHECKOUT}")
    folder = cache.root() / f"checkout-{cache.digest([str(cache.CHECKOUT), str(trees.base())])}"
    files = sources(inputs)

    def update(product: Path) -> None:
        # make notices neither a source that has gone nor a new one that looks old.
        listing, objects = product / ".sources", product / "objects"
        gone = listing.exists() and not set(listing.read_text().splitlines()) <= files.keys()
        if gone or _backdated(files, objects):
            shutil.rmtree(objects, ignore_errors=True)
        listing.write_text("\n".join(files))
        build(product)

    version = cache.digest(part for item in files.items() for part in item) + against
    return (cache.prebuilt(trees.base(), name, version)
            or cache.refresh(folder / name, version, update))


def publish(product: Path, folder: Path, name: str = "") -> None:
    """Copy a product out of its build folder in one step, since another lab may be using it."""
    partial = folder / f".{product.name}"
    shutil.copy(product, partial)
    os.replace(partial, folder / (name or product.name))
