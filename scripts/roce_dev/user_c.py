# SPDX-License-Identifier: GPL-2.0-only
"""Learns from the builds themselves how each user-space C file is compiled."""

import json
import os
import shlex
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from roce_lab import cache, qemu, sandbox, sources, trees

_MAKES = (("hw_model",), ("hw_model", "tests"), ("providers/roce_nic",), ("tests/programs",),
          ("scripts/guest",), ("examples",), ("hw_model", "sim"), ("hw_model/fuzz",))
_PATH_FLAGS = ("-isystem", "-iquote", "-idirafter", "-include", "-I")
# Callbacks have the parameters that their callers give them.
_ALLOWED = ["-Wno-unused-parameter"]


@dataclass(frozen=True)
class Unit:
    """A file, the flags that it needs in order to parse, and the folder that they assume."""

    source: str
    flags: Sequence[str]
    folder: Path


def _flags(words: Sequence[str]) -> list[str]:
    kept: list[str] = []
    for index, word in enumerate(words):
        if word in _PATH_FLAGS:
            kept += words[index:index + 2]
        elif word.startswith((*_PATH_FLAGS, "-D", "-U", "-std=", "-pthread", "-m")):
            kept.append(word)
    return kept + _ALLOWED


def _from_make(name: str, *targets: str) -> Iterator[tuple[str, Unit]]:
    folder = sandbox.SOURCE / name
    plan = subprocess.run(sandbox.command(trees.base(), [
        "make", "--dry-run", "--always-make", "CC=COMPILER", "O=/tmp/objects",
        f"RDMA_CORE={sandbox.inside(sources.rdma_core())}", *targets], cwd=folder),
        stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    for line in plan.stdout.replace("\\\n", " ").splitlines():
        words = shlex.split(line) if "COMPILER" in line else []
        for word in words:
            if word.endswith(".c"):
                path = os.path.normpath(folder / word)
                yield os.path.relpath(path, sandbox.SOURCE), Unit(path, _flags(words), folder)


def _from_qemu(build: Path) -> Iterator[tuple[str, Unit]]:
    """QEMU compiles copies. Its own headers count as the system's, whose warnings are not ours."""
    ours = {path.name for path in (cache.CHECKOUT / "qemu-device").glob("*.c")}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        copy = Path(entry["file"])
        if "roce-nic" in copy.parts and "hw_model" not in copy.parts and copy.name in ours:
            flags = []
            for flag in _flags(shlex.split(entry["command"])):
                foreign = flag.startswith("-I") and "roce-nic" not in flag
                flags += (["-isystem", flag[2:]] if foreign else
                          ["-isystem" if flag == "-iquote" else flag])
            yield f"qemu-device/{copy.name}", Unit(str(copy), flags, sandbox.inside(build))


def for_each(files: Sequence[str], check: Callable[[list[Unit]], str]) -> str:
    """Check the files' units, and return all findings. A file that no build compiles is one."""
    made = dict(pair for make in reversed(_MAKES) for pair in _from_make(*make))
    # Other labs wait while QEMU's build is held, so only its own files are checked there.
    with qemu.current_build() as build:
        copied = dict(_from_qemu(build))
        findings = check(list(copied.values()))
    findings += check([made[name] for name in files if name in made])
    return findings + "".join(f"{name}: no build compiles it\n" for name in files
                              if name not in made and name not in copied)
