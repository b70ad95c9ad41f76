# SPDX-License-Identifier: GPL-2.0-only
"""`roce-lab cache show` and `clear`: what in the cache's folder is the lab's."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from ..base import output
from ..base.report import say
from . import cache

ENTRY = re.compile(r"[A-Za-z0-9][\w.+-]*-[0-9a-f]{12}", re.ASCII)
IMPORTED = ".imported"  # names the archive from which the cache was filled
ABOUT = ".about"        # in an entry, a line that says what it is
# The folders that are no entries, and the names of the lab's files in each.
_LOOSE = {"logs": r"(tmp\w{8}|up-.+)\.log|up-.+\.json|test-times\.tsv",
          "lint-verdicts": r"[0-9a-f]{12,}"}
_NOTABLE = ("linux-image-amd64", "libibverbs1", "qemu-system-data", "perftest")


def _is_ours(path: Path) -> bool:
    """A name alone proves nothing, since ROCE_LAB_CACHE may be a folder with other uses."""
    if path.is_symlink() or not (ENTRY.fullmatch(path.name) or path.name == "kvm-probe"):
        return False
    built = [path, *path.glob("*")] if path.name.startswith("checkout-") else [path]
    return path.is_dir() and any(
        (each / cache.STAMP).exists() or (path.parent / "locks" / each.name).exists()
        for each in built)


def entries() -> list[Path]:
    """Return the folders that the lab has made, finished or not."""
    return sorted(filter(_is_ours, cache.root().iterdir()))


def walk(path: Path) -> Iterator[Path]:
    """Yield a path and all below it, parents first, without following a link."""
    yield path
    if not path.is_symlink() and path.is_dir():
        for child in sorted(path.iterdir()):
            yield from walk(child)


def packages(entry: Path) -> dict[str, str]:
    """Return the version of each package in an entry that is a Debian tree or kernel."""
    if (entry / "packages").is_file():
        return dict(re.findall(r"(\S+)\t(\S+)", (entry / "packages").read_text(errors="replace")))
    try:
        status = (entry / "root/var/lib/dpkg/status").read_text(errors="replace")
    except FileNotFoundError:
        return {}
    records = (dict(re.findall(r"^(Package|Status|Version): (.*)", record, re.MULTILINE))
               for record in status.split("\n\n"))
    return {fields["Package"]: fields["Version"] for fields in records
            if len(fields) == 3 and fields["Status"].endswith(" installed")}


def _megabytes(entry: Path, counted: set[int]) -> float:
    size = 0
    # Another lab may be building here.
    for folder, _, names in os.walk(entry):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                found = os.lstat(f"{folder}/{name}")
                if found.st_ino not in counted:
                    size += min(found.st_size, found.st_blocks * 512)
                counted.add(found.st_ino)
    return size / 1e6


def _trees_first() -> list[Path]:
    return sorted(entries(), key=lambda entry: not entry.name.startswith("tree-"))


def show() -> int:
    """Print the cache's place, its entries and their sizes, and the versions that matter most."""
    lines = [str(cache.root())]
    counted: set[int] = set()
    total = 0.0
    for entry in _trees_first():
        size = _megabytes(entry, counted)
        total += size
        finished = (entry / cache.STAMP).exists() or entry.name.startswith("checkout-")
        lines.append(f"{size:7.0f} MB  {entry.name}{'' if finished else ' (unfinished)'}")
        with contextlib.suppress(FileNotFoundError):
            lines.append(f"{'':14}{(entry / ABOUT).read_text(errors='replace')}")
        if entry.name.startswith("tree-"):
            lines += [f"{'':14}{name} {version}" for name, version in packages(entry).items()
                      if name in _NOTABLE]
    output.write(1, os.fsencode("\n".join([*lines, f"{total:7.0f} MB  in all\n"])))
    return 0


def clear() -> int:
    """Remove what the lab made."""
    root = cache.root()
    with cache.alone():
        (root / IMPORTED).unlink(missing_ok=True)
        # If this is interrupted, nothing is left that looks whole and is not, or that was built
        # from a tree that has gone. A lock's file marks the remains as the lab's.
        for entry in reversed(_trees_first()):
            with cache.locked(entry.name):
                for stamp in [entry / cache.STAMP, *entry.glob(f"*/{cache.STAMP}")]:
                    if not stamp.parent.is_symlink():
                        stamp.unlink(missing_ok=True)
                shutil.rmtree(entry)
        for name, pattern in _LOOSE.items():
            for path in root.glob(f"{name}/*"):
                if re.fullmatch(pattern, path.name):
                    path.unlink()
            with contextlib.suppress(OSError):
                (root / name).rmdir()
    left = sorted(path.name for path in root.iterdir() if path.name != "locks")
    say(f"cleared {root}" + (f", but for {', '.join(left)}" if left else ""))
    return 0
