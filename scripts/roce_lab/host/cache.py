# SPDX-License-Identifier: GPL-2.0-only
"""The cache: downloads and builds, each in a folder named after its recipe."""

import contextlib
import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..base.report import LabError, say

CHECKOUT = Path(__file__).resolve().parents[3]
SCRIPTS = CHECKOUT / "scripts"
STAMP = ".complete"
PREBUILT = "prebuilt"   # beside a tree: a checkout's builds that were imported with it

_claims: dict[Path, int] = {}   # for each cache in use, the descriptor that says so
_recordings: list[set[Path]] = []
_offline = False


def version() -> str:
    """Return the project's version."""
    return (CHECKOUT / "VERSION").read_text().strip()


def root() -> Path:
    """Return the cache folder, creating it on first use. It is in use until this process ends."""
    path = Path(os.environ.get("ROCE_LAB_CACHE") or Path(
        os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "roce-lab")).resolve()
    try:
        (path / "locks").mkdir(parents=True, exist_ok=True)
        if path not in _claims:
            _claims[path] = os.open(path / "locks/in-use", os.O_RDWR | os.O_CREAT, 0o666)
            fcntl.flock(_claims[path], fcntl.LOCK_SH)
    except OSError as error:
        raise LabError(f"cannot create the cache {path}: {error.strerror}; "
                       "set ROCE_LAB_CACHE to a folder that you can write") from None
    return path


def hold_across_exec() -> int:
    """Keep the cache in use for the program that replaces this one, by the returned descriptor."""
    claim = _claims[root()]
    os.set_inheritable(claim, True)
    return claim


@contextlib.contextmanager
def alone() -> Iterator[None]:
    """Keep every other lab out of the cache, or raise LabError if one is using it."""
    claim = _claims[root()]
    try:
        try:
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise LabError(f"a lab is using the cache {root()}; "
                           "wait for it, or end it with `roce-lab down`") from None
        yield
    finally:
        fcntl.flock(claim, fcntl.LOCK_SH)


@contextlib.contextmanager
def offline(wanted: bool) -> Iterator[None]:
    """If wanted, make an error of any entry that would have to be downloaded."""
    global _offline
    before, _offline = _offline, _offline or wanted
    try:
        yield
    finally:
        _offline = before


@contextlib.contextmanager
def recording() -> Iterator[set[Path]]:
    """Yield a set that gains each complete folder that is asked for."""
    _recordings.append(set())
    try:
        yield _recordings[-1]
    finally:
        _recordings.pop()


def digest(parts: Iterable[str | bytes]) -> str:
    """Return a short name for a sequence of values."""
    total = hashlib.sha256()
    for part in parts:
        data = os.fsencode(part)
        total.update(len(data).to_bytes(8, "little") + data)
    return total.hexdigest()[:12]


@contextlib.contextmanager
def locked(name: str, wait: bool = True) -> Iterator[None]:
    """Exclude other labs, or raise BlockingIOError. The lock goes if its holder dies."""
    with open(root() / "locks" / name, "w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not wait:
                raise
            say(f"waiting for another roce-lab to finish with {name}")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _current(path: Path, version: str) -> bool:
    try:
        found = (path / STAMP).read_bytes() == version.encode()
    except FileNotFoundError:
        return False
    if found and _recordings:
        _recordings[-1].add(path)
    return found


def refresh(path: Path, version: str, build: Callable[[Path], None]) -> Path:
    """Call build(path) unless it last ran to its end for this version.

    The stamp goes before the build starts and returns after it ends, so an
    interrupted build never looks complete.
    """
    if not _current(path, version):
        with locked(path.name):
            if not _current(path, version):
                (path / STAMP).unlink(missing_ok=True)
                path.mkdir(parents=True, exist_ok=True)
                build(path)
                (path / STAMP).write_text(version)
    return path


def prebuilt(tree: Path, name: str, version: str) -> Path | None:
    """Return a build that was imported with a tree, if it is of this version."""
    path = tree.parent / PREBUILT / name
    return path if _current(path, version) else None


def place(name: str, recipe: Iterable[str | bytes]) -> Path:
    """Return the folder for a recipe, which may not exist."""
    return root() / f"{name}-{digest(recipe)}"


def entry(name: str, recipe: Iterable[str | bytes], build: Callable[[Path], None],
          resumable: bool = False, downloads: str = "") -> Path:
    """Return the folder for a recipe, building it once.

    A resumable build finds what an interrupted one left; any other starts empty.
    A build that needs the network says what it downloads.
    """
    def attempt(path: Path) -> None:
        if resumable:
            build(path)
            return
        shutil.rmtree(path)
        path.mkdir()
        try:
            build(path)
        except LabError:
            shutil.rmtree(path, ignore_errors=True)
            raise

    folder = place(name, recipe)
    key = folder.name.removeprefix(f"{name}-")
    if downloads and _offline and not _current(folder, key):
        raise LabError(f"the cache {root()} lacks {downloads}, and --offline forbids a download; "
                       "import a cache that this version exported with the same options")
    return refresh(folder, key, attempt)
