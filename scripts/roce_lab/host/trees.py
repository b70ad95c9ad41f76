# SPDX-License-Identifier: GPL-2.0-only
"""The Debian tree that is both toolchain and guest root, and the layers of packages on it."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import cache, mirror, prerequisites, sandbox
from .steps import step

SUITE = "trixie"
BUILD_PACKAGES = """
    bc bison busybox-static cmake dpkg-dev erofs-utils fakeroot flex gcc libc6-dev libcmocka-dev
    libdeflate-dev libelf-dev libglib2.0-dev libibverbs-dev libnl-3-dev libnl-route-3-dev
    librdmacm-dev libssl-dev linux-headers-amd64 linux-image-amd64 make meson ninja-build pkgconf
    python3 python3-venv qemu-system-data seabios sparse xz-utils zlib1g-dev zstd
""".split()
GUEST_PACKAGES = """
    ethtool ibverbs-providers ibverbs-utils iperf3 iproute2 iputils-ping kmod less mount netbase
    nftables pciutils perftest procps rdmacm-utils strace tcpdump
""".split()
TOOL_PACKAGES = """
    clang-tidy flake8 mypy python3-pytest python3-scapy shellcheck tshark
""".split()
_UNWANTED = [
    "/usr/share/doc/*", "/usr/share/info/*", "/usr/share/locale/*", "/usr/share/man/*",
    "/usr/lib/modules/*/kernel/sound/*",
    *(f"/usr/lib/modules/*/kernel/drivers/{kind}/*" for kind in ("gpu", "media", "net/wireless")),
]
# The installation shares the host's network, so no package may start its daemon.
_INSTALL = r"""
    printf %s "$1" >/etc/dpkg/dpkg.cfg.d/keep
    printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
    chmod 755 /usr/sbin/policy-rc.d
    shift
    exec "$@"
"""


def base() -> Path:
    """Return the tree with the compilers and everything that a guest runs."""
    # Only making the tree needs the rest of the host's packages.
    if not shutil.which("bwrap"):
        prerequisites.require()
    options = ["--variant=apt", "--architectures=amd64",
               "--include=" + ",".join(BUILD_PACKAGES + GUEST_PACKAGES),
               *(f"--dpkgopt=path-exclude={pattern}" for pattern in _UNWANTED)]

    def build(folder: Path) -> None:
        prerequisites.require()
        # Going through an archive leaves every file to the user, who can then delete the
        # cache. mmdebstrap's own folder, with its mounts, stays out of the cache.
        with tempfile.NamedTemporaryFile(dir=folder, suffix=".tar") as archive:
            step("installing a Debian 13 tree (about 2 minutes, once)",
                 ["mmdebstrap", f"--mode={'unshare' if os.geteuid() else 'root'}", "--verbose",
                  *options, SUITE, archive.name, *mirror.chosen()],
                 env={**os.environ, "INITRD": "No", "TMPDIR": "/var/tmp", "LC_ALL": "C.UTF-8"})
            (folder / "root").mkdir()
            step("unpacking the tree",
                 ["tar", "-xf", archive.name, "-C", str(folder / "root"), "--no-same-owner",
                  "--no-same-permissions", "--exclude=./dev/*"])
        for name in ("hosts", "resolv.conf"):
            (folder / "root/etc" / name).unlink(missing_ok=True)
            (folder / "root/etc" / name).touch()

    return cache.entry("tree", [SUITE, *options], build,
                       downloads="the Debian tree") / "root"


def _recipe(packages: Sequence[str], keep: Sequence[str], backports: bool) -> list[str]:
    return [base().parent.name, *packages, *keep, *["backports"] * backports]


def has_layer(name: str, packages: Sequence[str]) -> bool:
    """Return whether layer() would need no download."""
    return (cache.place(name, _recipe(packages, (), False)) / cache.STAMP).exists()


def layer(name: str, packages: Sequence[str], keep: Sequence[str] = (),
          backports: bool = False) -> Path:
    """Return the base tree with more packages. Paths that match keep are never left out."""
    below = base()
    names = " ".join(packages) + " from backports" * backports

    def build(folder: Path) -> None:
        tree = folder / "root"
        # dpkg replaces files in /usr by renaming, so links to the base tree's are safe there.
        step(f"preparing the {name} layer", [
            "sh", "-ec", 'mkdir "$2"; cp -al "$1/usr" "$1/boot" "$2"; cp -a "$1/etc" "$1/var" "$2"',
            "sh", str(below), str(tree)])
        # A user namespace has one user, so changes of owner can only be pretended.
        step(f"installing {names} (once)", sandbox.command(
            tree, ["sh", "-ec", _INSTALL, "sh", "".join(f"path-include={each}\n" for each in keep),
                   "fakeroot", "sh", sandbox.SOURCE / "scripts/fetch",
                   "backports" if backports else "install",
                   "-o", "APT::Cmd::Pattern-Only=true", "--no-remove", "--", *packages],
            env={"FAKEROOTDONTTRYCHOWN": "1", "DEBIAN_FRONTEND": "noninteractive"},
            network=True, writable=True), diagnose=_unknown_packages)

    return cache.entry(name, _recipe(packages, keep, backports), build,
                       downloads=f"the packages {names}") / "root"


def _unknown_packages(log: str) -> str:
    unknown = re.findall(r"^E: (?:Unable to locate package |Package '(?=.* no installation cand))"
                         r"([^\s']+)", log, re.MULTILINE)
    return f"Debian 13 has no package named {' or '.join(unknown)}" if unknown else ""


def on_host(program: Path, tree: Path | None = None) -> list[str]:
    """Return a command that runs a program of the cache outside any sandbox.

    The host's own libraries may be too old for it, so it gets the base tree's, or a layer's.
    """
    libraries = (tree or base()) / "usr/lib/x86_64-linux-gnu"
    # The loader would split the cache's own path at a colon.
    return [str(libraries / "ld-linux-x86-64.so.2"), "--inhibit-cache", "--library-path",
            f"$ORIGIN/{os.path.relpath(libraries, program.parent)}", str(program)]


def tools() -> Path:
    """Return the tree for tests and checkers, which guests do not need."""
    return layer("tools", TOOL_PACKAGES)
