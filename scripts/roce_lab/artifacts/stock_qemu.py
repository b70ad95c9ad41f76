# SPDX-License-Identifier: GPL-2.0-only
"""An unmodified QEMU, to which the card is served: Debian's, or one of the user's."""

import contextlib
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..base.report import LabError
from ..host import sandbox, trees

DEBIAN = "debian"
OLDEST = (10, 1, 1)
DEVICE = "vfio-user-pci"
ANSWER_SECONDS = 60
_SYSTEM = (Path("/usr"), Path("/etc"))
# Package managers that keep a program's files apart from it.
_STORES = (Path("/nix/store"), Path("/gnu/store"))
_NEEDED = (f"the card needs QEMU {'.'.join(map(str, OLDEST))} or later, with {DEVICE}; "
           f"`--qemu {DEBIAN}` fetches one")


@dataclass(frozen=True)
class StockQemu:
    """A QEMU that runs in the base tree's sandbox, with its own system mounted over the tree's.

    It finds its firmware by itself, so it needs no -L.
    """

    program: Path                   # as the sandbox sees it
    readonly: Mapping[Path, Path]   # for sandbox.command()

    def ask(self, *arguments: str) -> str:
        """Return what it prints for arguments that start no guest."""
        line = sandbox.command(trees.base(), [self.program, *arguments], readonly=self.readonly)
        try:
            done = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                                  errors="replace", timeout=ANSWER_SECONDS, check=False)
        except subprocess.TimeoutExpired:
            raise LabError(f"--qemu: {self.program} did not answer {' '.join(arguments)} "
                           f"in {ANSWER_SECONDS} s") from None
        if done.returncode:
            cause = done.stderr.strip().splitlines() or [f"status {done.returncode}"]
            raise LabError(f"--qemu: {self.program} does not run in the lab: {cause[-1]}")
        return done.stdout


def debian_tree() -> Path:
    """Return the base tree with the QEMU of Debian 13's backports."""
    return trees.layer("stock-qemu", ["qemu-system-x86"], backports=True)


def debian() -> StockQemu:
    """Return the QEMU of Debian 13's backports, which is fetched once."""
    tree = debian_tree()
    return StockQemu(Path("/usr/bin/qemu-system-x86_64"),
                     {folder: tree / folder.name for folder in _SYSTEM})


def _library_folders(program: Path) -> list[Path]:
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        listing = subprocess.run(["ldd", program], env={"PATH": os.defpath}, capture_output=True,
                                 timeout=ANSWER_SECONDS, check=False).stdout
        return [Path(os.path.normpath(os.fsdecode(path))).parent
                for path in re.findall(rb"(?m)(?:=> |^\t)(/.*) \(0x", listing)]
    return []


def _folders(program: Path) -> list[Path]:
    """Return the folders of the host that a QEMU needs, none of them within another."""
    # Above bin/ are its firmware and modules, and above a build folder is its source.
    prefix = program.parents[1] if len(program.parents) > 3 else program.parent
    kept = [folder for folder in (*_SYSTEM, *_STORES) if folder.is_dir()]
    for folder in sorted({prefix, *_library_folders(program)}):
        above = {folder, *folder.parents, *folder.resolve().parents, folder.resolve()}
        if folder.parent != folder and above.isdisjoint(kept):
            kept.append(folder)
    return kept


def _check(qemu: StockQemu) -> None:
    found = re.match(r"QEMU emulator version (\d+\.\d+\.\d+)", qemu.ask("-version"))
    if not found:
        raise LabError(f"--qemu: {qemu.program} is not a QEMU system emulator; {_NEEDED}")
    if tuple(map(int, found[1].split("."))) < OLDEST:
        raise LabError(f"--qemu: {qemu.program} is QEMU {found[1]}, and {_NEEDED}")
    if not re.search(r"^q35 ", qemu.ask("-machine", "help"), re.MULTILINE):
        raise LabError(f"--qemu: {qemu.program} has no q35 machine; give a qemu-system-x86_64")
    if f'"{DEVICE}"' not in qemu.ask("-device", "help"):
        raise LabError(f"--qemu: {qemu.program} was built without {DEVICE}, and {_NEEDED}")


def own(name: str) -> StockQemu:
    """Return the QEMU that a path or a command names, or raise LabError if it will not do."""
    if not (found := shutil.which(name)):
        raise LabError(f"--qemu: {name!r} is neither {DEBIAN!r} nor a program")
    program = Path(found).resolve()
    qemu = StockQemu(program, {folder: folder for folder in _folders(program)})
    _check(qemu)
    return qemu


def chosen(name: str) -> StockQemu:
    """Return the QEMU that --qemu names."""
    return debian() if name == DEBIAN else own(name)
