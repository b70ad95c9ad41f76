# SPDX-License-Identifier: GPL-2.0-only
"""An exported cache: a gzipped tar file that starts with a manifest, and its careful reader."""

import gzip
import io
import json
import os
import shutil
import signal
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ..base import files
from ..base.report import LabError, say
from . import cache, compressor, inventory, mirror, processes, sandbox

FORMAT = 1
MANIFEST = "manifest.json"
_LONGEST_MANIFEST = 1 << 24
_LONGEST_SOURCES = 1 << 20
# The host opens and mounts paths down to ENTRY/root/usr. A guest resolves the links below that.
_HOST_DEPTH = 3


@dataclass(frozen=True)
class _Manifest:
    """What an import takes from an archive's first member."""

    members: int
    size: int                   # of all members, in bytes
    entries: frozenset[str]
    digest: str                 # a cache keeps this to show that it holds all of the archive


def _parse_manifest(text: bytes) -> _Manifest:
    fields = json.loads(text)
    if not isinstance(fields, dict):
        raise ValueError("its manifest is not a table")
    if fields.get("format") != FORMAT:
        raise ValueError(f"its format is {fields.get('format')!r:.20}, and this roce-lab reads "
                         f"{FORMAT}; export it again with this version")
    for key, kind in (("members", int), ("bytes", int), ("entries", dict)):
        if not isinstance(fields.get(key), kind):
            raise ValueError(f"its manifest lacks {key!r}")
    for name in fields["entries"]:
        if not inventory.ENTRY.fullmatch(name):
            raise ValueError(f"{name!r} is not the name of an entry")
    return _Manifest(fields["members"], fields["bytes"], frozenset(fields["entries"]),
                     cache.digest([json.dumps(fields)]))


def _contents(folders: Iterable[Path], scratch: Path) -> Iterator[tuple[str, Path]]:
    """Yield the members' names and files. A checkout's builds go with the tree that made them."""
    root = cache.root()
    entries = sorted(folder for folder in folders if folder.parent == root)
    for entry in entries:
        yield entry.name, entry
        for part in sorted(entry.iterdir()):
            if part.name != cache.PREBUILT:
                yield from ((str(path.relative_to(root)), path) for path in inventory.walk(part))
    for path in inventory.walk(scratch / cache.PREBUILT):
        yield f"{scratch.name}/{path.relative_to(scratch)}", path


def _snapshot(build: Path, copy: Path) -> None:
    """Keep a build's products and stamp as they are now, since a rebuild replaces both."""
    copy.mkdir()
    with cache.locked(build.name):
        for path in build.iterdir():
            if path.is_file() and (path.name == cache.STAMP or path.name[0] != "."):
                os.link(path, copy / path.name)


def write(target: Path, tree: Path, folders: set[Path]) -> None:
    """Export these folders of the cache: its entries, and builds that were made in the tree."""
    with (processes.scratch_folder(cache.root()) as scratch, files.replacing(target) as file,
          compressor.into(file) as packed, tarfile.TarFile(fileobj=packed, mode="w") as tar):
        builds = scratch / tree.parent.name / cache.PREBUILT
        builds.mkdir(parents=True)
        for folder in folders:
            if folder.parent != cache.root():
                _snapshot(folder, builds / folder.name)
        members = [(tar.gettarinfo(path, name), path)
                   for name, path in _contents(folders, builds.parent)]
        sources = {}
        for member, path in members:
            if member.isreg() and mirror.is_sources(member.name):
                sources[path] = mirror.without_login(path.read_bytes())
                member.size = len(sources[path])
        manifest = json.dumps({
            "format": FORMAT, "roce-lab": cache.version(), "members": len(members),
            "bytes": sum(member.size for member, _ in members),
            "builds": {build.name: (build / cache.STAMP).read_text() for build in builds.iterdir()},
            "entries": {folder.name: inventory.packages(folder) for folder in folders
                        if folder.parent == cache.root()},
        }, indent=1, sort_keys=True).encode() + b"\n"
        first = tarfile.TarInfo(MANIFEST)
        first.size = len(manifest)
        tar.addfile(first, io.BytesIO(manifest))
        for member, path in members:
            member.uid = member.gid = 0
            member.uname = member.gname = "root"
            member.mtime = int(member.mtime)
            if path in sources:
                tar.addfile(member, io.BytesIO(sources[path]))
            elif member.isreg():
                with open(path, "rb") as content:
                    tar.addfile(member, content)
            else:
                tar.addfile(member)
    (cache.root() / inventory.IMPORTED).write_text(_parse_manifest(manifest).digest)


def _data(tar: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    data = tar.extractfile(member)
    assert data
    return data


def _read_manifest(tar: tarfile.TarFile) -> _Manifest:
    first = tar.next()
    if not first or first.name != MANIFEST or not first.isreg() or first.size > _LONGEST_MANIFEST:
        raise ValueError(f"it does not start with {MANIFEST}")
    return _parse_manifest(_data(tar, first).read())


def _unpack(tar: tarfile.TarFile, manifest: _Manifest, into: Path) -> None:
    """Write only new names, and only in folders made here, so that no link is ever followed."""
    folders: set[str] = set()
    regular: set[str] = set()
    shallow_links = []
    members, size = manifest.members, manifest.size
    while member := tar.next():
        name = member.name
        members, size = members - 1, size - member.size
        if members < 0 or size < 0 or member.size < 0:
            raise ValueError("it holds more than its manifest says")
        parent, _, last = name.rpartition("/")
        is_entry = name in manifest.entries and member.isdir()
        if not is_entry and (parent not in folders or last in ("", ".", "..")):
            raise ValueError(f"{name!r} is not in a folder of the cache")
        path = into / name
        if member.isdir():
            path.mkdir()
            path.chmod(member.mode & 0o755 | 0o700)
            folders.add(name)
        elif member.isreg():
            with open(path, "xb") as file:
                if mirror.is_sources(name) and member.size <= _LONGEST_SOURCES:
                    file.write(mirror.with_login(_data(tar, member).read()))
                else:
                    shutil.copyfileobj(_data(tar, member), file)
            path.chmod(member.mode & 0o755 | 0o600)
            os.utime(path, (member.mtime, member.mtime))
            regular.add(name)
        elif member.issym():
            path.symlink_to(member.linkname)
            shallow_links += [name] if name.count("/") < _HOST_DEPTH else []
        elif member.islnk() and member.linkname in regular:
            os.link(into / member.linkname, path)
        else:
            raise ValueError(f"{name!r} is not a file, a folder or a link within the cache")
    if members or size:
        raise ValueError("it holds less than its manifest says")
    for name in shallow_links:
        target = Path(os.path.realpath(into / name))
        if not target.is_relative_to(into) and not target.is_relative_to(sandbox.CACHE):
            raise ValueError(f"the link {name!r} leads out of the cache")
    for name in manifest.entries:
        if f"{name}/{cache.STAMP}" not in regular:
            raise ValueError(f"the entry {name!r} is unfinished")


def _check_room(manifest: _Manifest) -> None:
    root = cache.root()
    # An entry's name tells its recipe, not the package versions that the recipe gave that day.
    if inventory.entries() or any(os.path.lexists(root / name) for name in manifest.entries):
        raise LabError(f"the cache {root} is not empty; run `roce-lab cache clear`, "
                       "or set ROCE_LAB_CACHE to a new folder")
    if manifest.size > (free := shutil.disk_usage(root).free):
        raise LabError(f"the import needs {manifest.size // 10**6} MB, "
                       f"and {root} has room for {free // 10**6}")


def _move_in(scratch: Path, digest: str) -> None:
    root = cache.root()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        for entry in list(scratch.iterdir()):
            entry.rename(root / entry.name)
        (root / inventory.IMPORTED).write_text(digest)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def read(source: Path) -> int:
    """Fill an empty cache from an archive, wholly or not at all."""
    root = cache.root()
    try:
        with gzip.open(source) as packed, tarfile.TarFile(fileobj=packed) as tar:
            manifest = _read_manifest(tar)
            marked = root / inventory.IMPORTED
            if marked.exists() and marked.read_text() == manifest.digest and all(
                    (root / name / cache.STAMP).exists() for name in manifest.entries):
                say(f"{root} already holds {source}")
                return 0
            with cache.alone(), processes.scratch_folder(root) as scratch:
                _check_room(manifest)
                say(f"unpacking {manifest.size // 10**6} MB into {root}")
                _unpack(tar, manifest, scratch)
                # gzip compares its checksum only at the end.
                if len(packed.read(2 * tarfile.RECORDSIZE)) == 2 * tarfile.RECORDSIZE:
                    raise ValueError("it holds more than its manifest says")
                _move_in(scratch, manifest.digest)
    except (OSError, EOFError, ValueError, OverflowError, RecursionError, tarfile.TarError,
            zlib.error) as error:
        raise LabError(f"cannot import {source}: {error}") from None
    return 0
