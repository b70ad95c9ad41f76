# SPDX-License-Identifier: GPL-2.0-only
"""`make test` and `make check`: pytest on the host, where it starts labs as a user would."""

import compileall
import os
import sys
from pathlib import Path

from roce_lab.base.report import UsageError
from roce_lab.host import cache, trees

# All pure Python, so the host's interpreter can use the tools tree's copies.
_LIBRARIES = ("_pytest", "iniconfig", "packaging", "pluggy", "py.py", "pytest", "scapy")
_VECTORS_BESIDE = cache.CHECKOUT.parent / "shared/vectors/frames.txt"


def vectors() -> Path | None:
    """Return the file of captured frames, if there is one."""
    if not (name := os.environ.get("ROCE_VECTORS")):
        return _VECTORS_BESIDE if _VECTORS_BESIDE.exists() else None
    if not os.path.isfile(name):
        raise UsageError(f"ROCE_VECTORS: {name!r} is not a file")
    return Path(name).resolve()


def _libraries() -> Path:
    tools = trees.tools()

    def link(folder: Path) -> None:
        for name in _LIBRARIES:
            (folder / name).symlink_to(
                Path("..", tools.relative_to(cache.root()), "usr/lib/python3/dist-packages", name))

    return cache.entry("python", [tools.parent.name, *_LIBRARIES], link)


def main(arguments: list[str]) -> int:
    """Become pytest."""
    libraries = _libraries()
    # Tests start these hundreds of times, and many containers set PYTHONDONTWRITEBYTECODE.
    for folder in (cache.SCRIPTS, libraries / "_pytest"):
        compileall.compile_dir(folder, quiet=2)
    env = {**os.environ, "PYTHONPATH": str(libraries), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    if frames := vectors():
        env["ROCE_VECTORS"] = str(frames)
    os.chdir(cache.CHECKOUT)
    os.execve(sys.executable, [sys.executable, "-m", "pytest", *arguments], env)


def check(arguments: list[str]) -> int:
    """Become pytest, for the parts that need no guest."""
    return main(["--without-guests", *arguments])
