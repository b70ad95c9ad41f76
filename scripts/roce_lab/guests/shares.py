# SPDX-License-Identifier: GPL-2.0-only
"""The host's folders that guests see: the current one, and those of --share."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..base.arguments import refuse
from ..base.report import UsageError
from ..host import sandbox

MAX_SHARES = 64
CURRENT = Path("/run/shared")       # the current folder, as QEMU sees it
OTHERS = Path("/run/roce/shares")   # holds the rest by number, for QEMU and in a guest
_ASIDE = Path("/run/host")


@dataclass(frozen=True)
class Share:
    """A folder that the user asked for."""

    folder: Path
    writable: bool


@dataclass(frozen=True)
class Mount:
    """A folder's way into the guests."""

    share: Share
    export: Path    # its name for QEMU
    place: Path     # and in a guest


def argument(text: str) -> Share:
    """Return the value of --share. This is a type for argparse."""
    name = re.sub(r":r[ow]\Z", "", text)
    if not os.path.isdir(name):
        refuse(text, "a folder that exists, alone or with :ro or :rw after it")
    if not os.access(name, os.R_OK | os.X_OK):
        refuse(name, "a folder that you can read")
    return Share(Path(os.path.realpath(name)), not text.endswith(":ro"))


def checked(given: Sequence[Share]) -> tuple[Share, ...]:
    """Return the shares without repeats, unless they disagree or are too many."""
    shares = tuple(dict.fromkeys(given))
    if len(shares) > MAX_SHARES:
        raise UsageError(f"--share: the limit is {MAX_SHARES} folders")
    for share in shares:
        if Share(share.folder, not share.writable) in shares:
            raise UsageError(f"--share: {str(share.folder)!r} is both read-only and writable")
    return shares


def export(number: int) -> Path:
    """Return QEMU's name for the folder at this place in the list of mounts."""
    return OTHERS / str(number) if number else CURRENT


def plan(current: Path, shares: Sequence[Share], kept: Iterable[str]) -> list[Mount]:
    """Return the mounts, the current folder's first. None hides the system or a kept path."""
    own = list(map(Path, kept))

    def fits(folder: Path) -> bool:
        return (sandbox.mount_point(folder) == folder
                and not any(path.is_relative_to(folder) for path in own))

    home = current if fits(current) else sandbox.ELSEWHERE

    def place(folder: Path) -> Path:
        if folder.is_relative_to(current):
            return home / folder.relative_to(current)
        # One mount point inside another would have to be made in the user's folder.
        clash = home != current and (home.is_relative_to(folder) or folder.is_relative_to(home))
        return folder if fits(folder) and not clash else _ASIDE / folder.relative_to("/")

    mounts = [Mount(Share(current, Share(current, False) not in shares), CURRENT, home)]
    for share in shares:
        if share.folder != current:
            mounts.append(Mount(share, export(len(mounts)), place(share.folder)))
    return mounts


def binds(mounts: Sequence[Mount]) -> tuple[dict[Path, Path], dict[Path, Path]]:
    """Return the writable and the read-only binds of QEMU's sandbox.

    A read-only folder is also covered within a writable one, since a guest can unmount it. The
    folders between the two become mount points, so that it cannot be moved away with them.
    """
    writable = {each.export: each.share.folder for each in mounts if each.share.writable}
    readonly = {each.export: each.share.folder for each in mounts if not each.share.writable}
    within = {name / inner.relative_to(outer): inner for name, outer in writable.items()
              for inner in readonly.values() if inner.is_relative_to(outer)}
    between = {name: folder for inner, outer in within.items()
               for name, folder in zip(inner.parents, outer.parents)
               if any(name.is_relative_to(top) for top in writable)}
    return dict(sorted((writable | between).items())), readonly | within


def boot_words(mounts: Sequence[Mount]) -> list[str]:
    """Return roce-boot's words for the mounts, with each folder before those inside it."""
    return [word for number, each in sorted(enumerate(mounts), key=lambda pair: pair[1].place.parts)
            for word in (str(number), "rw" if each.share.writable else "ro", str(each.place))]
