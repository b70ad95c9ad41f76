# SPDX-License-Identifier: GPL-2.0-only
"""Packs what every guest of a kind needs to boot. A saved boot has it, so it names no node."""

import stat
from collections.abc import Mapping
from pathlib import PurePosixPath

from ..artifacts import builds, kernels
from ..host import cache, trees

HOME = "/opt/roce"
PROGRAMS = "/usr/local/sbin"
_SCRIPTS = ("reboot", "roce-boot", "roce-crashed", "roce-port-up")
# The agent, under these names, asks the host.
_REQUESTS = ("roce-barrier", "roce-switch", "roce-fault", "roce-core")


def mode_of(data: bytes) -> int:
    """Return the permissions that a file with these contents gets in a guest."""
    return 0o755 if data.startswith((b"#!", b"\x7fELF")) else 0o644


def _archive(files: Mapping[str, bytes], links: Mapping[str, str]) -> bytes:
    """Return a cpio archive in the "newc" format."""
    folders = {str(folder) for name in [*files, *links] for folder in PurePosixPath(name).parents}
    members = [(name, stat.S_IFDIR | 0o755, b"") for name in sorted(folders - {"."})]
    members += [(name, stat.S_IFREG | mode_of(data), data) for name, data in files.items()]
    members += [(name, stat.S_IFLNK | 0o777, target.encode()) for name, target in links.items()]
    archive = bytearray()
    for inode, (name, mode, data) in enumerate([*members, ("TRAILER!!!", 0, b"")], 1):
        path = name.encode() + b"\0"
        fields = (inode, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(path), 0)
        for part in (b"070701" + b"".join(b"%08x" % value for value in fields) + path, data):
            archive += part + bytes(-len(part) % 4)
    return bytes(archive)


def build(kernel: kernels.Kernel, nic: str) -> bytes:
    """Return the initramfs for nodes with this NIC."""
    guest = cache.SCRIPTS / "guest"
    root = {f"{PROGRAMS}/{path.name}": path.read_bytes()
            for path in [builds.agent(), *(guest / name for name in _SCRIPTS)]}
    root["/etc/modprobe.d/built-in.conf"] = "".join(
        f"install {name} true\n" for name in kernel.built_in).encode()

    files = {"init": (guest / "init").read_bytes(),
             "bin/busybox": (trees.base() / "usr/bin/busybox").read_bytes(),
             **{f"files{name}": data for name, data in root.items()}}
    for module in kernels.boot_modules(kernel, nic):
        files[f"modules/{module.name}"] = module.read_bytes()
    return _archive(files, {f"files{PROGRAMS}/{name}": "roce-agent" for name in _REQUESTS})
