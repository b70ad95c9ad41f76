# SPDX-License-Identifier: GPL-2.0-only
"""Builds the bubblewrap command lines that enter a Debian tree.

The cache and the checkout have fixed names inside, so that builds neither
record where they lie on the host nor meet a path with a space in it.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import cache

CACHE = Path("/lab")
SOURCE = Path("/src")
ELSEWHERE = Path("/mnt/host")
ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin",
    "HOME": "/root",
    "LANG": "C.UTF-8",
}
_TREE_FOLDERS = ("usr", "etc", "var", "boot")
_TREE_LINKS = ("bin", "sbin", "lib", "lib64")
_RESERVED = {*_TREE_FOLDERS, *_TREE_LINKS, "dev", "proc", "sys", "run", CACHE.name, SOURCE.name}
_PROXIES = ("http_proxy", "https_proxy", "no_proxy")


def inside(path: Path) -> Path:
    """Return the name that a file of the cache has in a sandbox."""
    return CACHE / path.relative_to(cache.root())


def mount_point(folder: Path) -> Path:
    """Return where a host folder appears: at its own path, unless that would hide the system."""
    if len(folder.parts) == 1 or folder.parts[1] in _RESERVED:
        return ELSEWHERE
    return folder


def command(tree: Path, argv: Sequence[str | Path], *, cwd: Path = Path("/"),
            binds: Mapping[Path, Path] | None = None, env: Mapping[str, str] | None = None,
            readonly: Mapping[Path, Path] | None = None,
            network: bool = False, writable: bool = False,
            flags: Sequence[str] = ("--unshare-pid",)) -> list[str]:
    """Return a host command that runs argv in a tree.

    binds and readonly map inner paths to the host's.
    """
    line: list[str | Path] = ["bwrap", "--die-with-parent", "--clearenv", *flags]
    if os.geteuid():
        line += ["--unshare-user", "--uid", "0", "--gid", "0"]
    for name in _TREE_FOLDERS:
        line += ["--bind" if writable else "--ro-bind", tree / name, f"/{name}"]
    for name in _TREE_LINKS:
        line += ["--symlink", f"usr/{name}", f"/{name}"]
    line += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp",
             "--dir", "/root", "--dir", "/run",
             "--bind", cache.root(), CACHE, "--ro-bind", cache.CHECKOUT, SOURCE]
    variables = {**ENVIRONMENT, **(env or {})}
    if network:
        for name in ("/etc/resolv.conf", "/etc/hosts"):
            line += ["--ro-bind-try", name, name]
        variables.update({name: os.environ[name] for name in _PROXIES if name in os.environ})
    else:
        line += ["--unshare-net"]
    for inner, outer in (binds or {}).items():
        line += ["--dev-bind", outer, inner]
    for inner, outer in (readonly or {}).items():
        line += ["--ro-bind", outer, inner]
    for name, value in variables.items():
        line += ["--setenv", name, value]
    return [str(word) for word in [*line, "--chdir", cwd, "--", *argv]]
