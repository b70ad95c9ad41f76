# SPDX-License-Identifier: GPL-2.0-only
"""A host that is no Debian: it has Python, bubblewrap, sh, env, mkdir, rm and the lab."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

from lib.lab_user import SECONDS
from roce_lab.host import cache, sandbox, trees
from roce_lab.host.processes import scratch_folder

NOBODY = 65534
CACHE = "another: cache"    # in the user's home
_HOME = "/home/a user"
# The tree's libraries are at least as new as those that the host's bubblewrap was built for.
# The shell is dash, since that of Debian's BusyBox would run its own dpkg, tar and the like.
_FILL = """
    mkdir -p usr/bin proc dev tmp
    cp /usr/bin/busybox usr/bin
    cp -L /usr/bin/python3 /usr/bin/sh usr/bin
    for name in env mkdir rm; do ln -s busybox usr/bin/$name; done
    ln -s usr/bin bin
    cp -a --parents /usr/lib/python3.* .
    cp -L --parents $(ldd usr/bin/python3 usr/bin/bwrap usr/lib/python3.*/lib-dynload/*.so |
        grep -o '[[:space:]]/[^ ]*' | sort -u) ."""


class Host:
    """Its root is a folder of the real host."""

    def __init__(self, root):
        self.root = root
        self.home = root / _HOME[1:]

    def run(self, script):
        """Run a script as an ordinary user, who has no network and can write only home and /tmp."""
        user = {}
        if not os.geteuid():
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            subprocess.run(["chown", "-Rh", f"{NOBODY}:{NOBODY}", self.root], check=True)
        return subprocess.run(
            [shutil.which("bwrap"), "--unshare-net", "--die-with-parent", "--ro-bind", self.root,
             "/", "--bind", self.home, _HOME, "--bind", "/proc", "/proc", "--dev", "/dev",
             "--tmpfs", "/tmp", "--chdir", _HOME, "sh", "-ec", script],
            env={"PATH": "/bin", "HOME": _HOME, "ROCE_LAB_CACHE": f"{_HOME}/{CACHE}"}, cwd="/",
            stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=SECONDS, **user)


@contextlib.contextmanager
def made():
    """Yield a Host. It is not in pytest's folder, which another user cannot enter."""
    with scratch_folder(Path("/var/tmp")) as root:
        subprocess.run(["make", "-s", "-C", cache.CHECKOUT, "install", f"DESTDIR={root}",
                        "PREFIX=/usr", "PYTHONDIR=/usr/lib/python3/dist-packages"],
                       env={"PATH": os.environ["PATH"]}, check=True)
        shutil.copy(shutil.which("bwrap"), root / "usr/bin")
        subprocess.run(sandbox.command(trees.base(), ["sh", "-ec", _FILL], cwd=Path("/mnt"),
                                       binds={Path("/mnt"): root}), check=True)
        host = Host(root)
        host.home.mkdir(parents=True)
        yield host
