# SPDX-License-Identifier: GPL-2.0-only
"""`roce-lab gdb`: gdb on a guest's kernel, or on the core that a crash has left."""

import os
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ..base.lifetime import replace_process
from ..base.report import LabError, UsageError, say
from ..guests import cores, gdbstub
from ..host import cache, debugger, sandbox
from . import client

_SCRIPT = Path(__file__).resolve().with_name("gdb_kernel.py")
_SYMBOLS = {gdbstub.KERNEL: "/symbols/vmlinux", gdbstub.DRIVER: "/symbols/roce_nic.ko"}


def _become(arguments: Sequence[str], binds: dict[Path, Path],
            flags: Sequence[str] = ()) -> NoReturn:
    line = debugger.command(arguments, binds, [*flags, "--sync-fd", str(cache.hold_across_exec())],
                            Path.cwd())
    # Ctrl-C is for gdb, and would end bubblewrap.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replace_process(line)


def _on_kernel(port: Path, arguments: Sequence[str]) -> NoReturn:
    flags, binds = [], {Path("/run/gdb"): port}
    for name, place in _SYMBOLS.items():
        if (port.parent / name).is_symlink():
            os.set_inheritable(file := os.open(port.parent / name, os.O_RDONLY), True)
            flags += ["--file", str(file), place]
    if (build := port.parent / gdbstub.KERNEL_BUILD).exists():
        binds |= {folder: folder for folder in (build.resolve(), (build / "source").resolve())
                  if folder.is_dir() and sandbox.mount_point(folder) == folder
                  and not Path.cwd().is_relative_to(folder)}
    symbols = [f"--se={_SYMBOLS[gdbstub.KERNEL]}"] * (port.parent / gdbstub.KERNEL).is_symlink()
    _become([*symbols, "-x", str(sandbox.SOURCE / _SCRIPT.relative_to(cache.CHECKOUT)), *arguments],
            binds, flags)


def enter(name: str, target: str, arguments: Sequence[str]) -> NoReturn:
    """Replace this process with gdb. The target is a node's number, a port or a crash's folder."""
    if target.isascii() and target.isdigit() and len(target) < 10:
        _on_kernel(client.gdb_port(name, int(target)), arguments)
    path = Path(os.path.realpath(target))
    if path.is_socket():
        _on_kernel(path, arguments)
    folder = path.parent if path.name == "core" and (path.parent / "program").exists() else path
    if not (folder / "core").is_file():
        raise UsageError(f"{target!r} is not a node's number, the socket of a lab that is running "
                         "or the folder of a crash")
    debugger.tree()
    try:
        cores.backtrace(folder)
    except LabError as error:
        say(str(error))
    opening, binds = cores.opening(folder)
    _become([*opening, *arguments], binds)
