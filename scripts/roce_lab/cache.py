# SPDX-License-Identifier: GPL-2.0-only
"""The cache: downloads and builds, each in a folder named after its recipe."""

import contextlib
import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from .report import LabError, say

CHECKOUT = Path(__file__).resolve().parents[2]
SCRIPTS = CHECKOUT / "scripts"


def root() -> Path:
    """Return the cache folder, creating it on first use."""
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    path = Path(os.environ.get("ROCE_LAB_CACHE") or Path(base, "roce-lab")).resolve()
    try:
        (path / "locks").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LabError(f"cannot create the cache {path}: {error.strerror}; "
                       "set ROCE_LAB_CACHE to a folder that you can write") from None
    return path


def digest(parts: Iterable[str | bytes]) -> str:
    """Return a short name for a sequence of values."""
    total = hashlib.sha256()
    for part in parts:
        data = os.fsencode(part)
        total.update(len(data).to_bytes(8, "little") + data)
    return total.hexdigest()[:12]


@contextlib.contextmanager
def locked(name: str) -> Iterator[None]:
    """Exclude other labs. The kernel drops the lock if its holder dies."""
    with open(root() / "locks" / name, "w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another roce-lab to finish with {name}")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def refresh(path: Path, version: str, build: Callable[[Path], None]) -> Path:
    """Call build(path) unless it last ran to its end for this version.

    The stamp goes before the build starts and returns after it ends, so an
    interrupted build never looks complete.
    """
    stamp = path / ".complete"

    def current() -> bool:
        try:
            return stamp.read_text() == version
        except FileNotFoundError:
            return False

    if not current():
        with locked(path.name):
            if not current():
                stamp.unlink(missing_ok=True)
                path.mkdir(parents=True, exist_ok=True)
                build(path)
                stamp.write_text(version)
    return path


def entry(name: str, recipe: Iterable[str | bytes], build: Callable[[Path], None],
          resumable: bool = False) -> Path:
    """Return the folder for a recipe, building it once.

    A resumable build finds what an interrupted one left; any other starts empty.
    """
    def attempt(path: Path) -> None:
        if not resumable:
            shutil.rmtree(path)
            path.mkdir()
        build(path)

    key = digest(recipe)
    return refresh(root() / f"{name}-{key}", key, attempt)
