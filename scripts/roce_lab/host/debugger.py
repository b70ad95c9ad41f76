# SPDX-License-Identifier: GPL-2.0-only
"""The layer with gdb and the terminal library, and gdb's command line in it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import cache, sandbox, trees

_LAYER = ("debugger", ("gdb", "python3-rich"))
# Nothing that a guest has made may name a script to run, or a server to ask.
_SETTINGS = ("set auto-load no", "set debuginfod enabled off")


def tree() -> Path:
    """Return the layer, which is fetched on first use."""
    return trees.layer(*_LAYER)


def is_cached() -> bool:
    """Return whether tree() needs no download."""
    return trees.has_layer(*_LAYER)


def checkout() -> Path:
    """Return gdb's name for the checkout, which is the host's wherever that can be."""
    place = sandbox.mount_point(cache.CHECKOUT)
    return place if place == cache.CHECKOUT and str(place).isprintable() else sandbox.SOURCE


def command(arguments: Sequence[str], readonly: Mapping[Path, Path], flags: Sequence[str] = (),
            folder: Path | None = None) -> list[str]:
    """Return a host command that runs gdb. It works in the folder, and can write only there."""
    source = checkout()
    quoted = str(source).replace("\\", "\\\\").replace('"', '\\"')
    settings = [*_SETTINGS, "set filename-display absolute",
                f'set substitute-path {sandbox.SOURCE} "{quoted}"']
    binds = {sandbox.mount_point(folder): folder} if folder else {}
    sources = {} if folder and source.is_relative_to(folder) and folder in binds else {
        source: cache.CHECKOUT}
    return sandbox.command(
        tree(), ["gdb", "-q", "-nx", *(word for each in settings for word in ("-iex", each)),
                 *arguments],
        cwd=next(iter(binds), Path("/")), binds=binds, flags=["--unshare-pid", *flags],
        readonly={sandbox.CACHE: cache.root(), **sources, **readonly},
        env={"TERM": os.environ.get("TERM", "dumb"), "ROCE_CHECKOUT": quoted})
