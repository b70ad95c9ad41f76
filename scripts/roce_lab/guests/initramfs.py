# SPDX-License-Identifier: GPL-2.0-only
"""Packs what a guest needs beyond its root disk: modules, the checkout's builds, its identity."""

import re
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from ..artifacts import builds, kernels
from ..fabric import guests, topology
from ..host import cache, sandbox, trees
from .options import Options
from .variables import as_file

HOME = "/opt/roce"
_SCRIPTS = ("roce-boot", "roce-crashed", "roce-port-up")
# The agent, under these names, asks the host.
_REQUESTS = ("roce-barrier", "roce-switch", "roce-fault")


def address(node: int) -> str:
    """Return a node's IPv4 address, as roce-port-up sets it."""
    return f"192.0.2.{node + 1}"


def _archive(files: Mapping[str, bytes], links: Mapping[str, str]) -> bytes:
    """Return a cpio archive in the "newc" format."""
    folders = {str(folder) for name in [*files, *links] for folder in PurePosixPath(name).parents}
    members = [(name, stat.S_IFDIR | 0o755, b"") for name in sorted(folders - {"."})]
    members += [(name, stat.S_IFREG | (0o755 if data.startswith((b"#!", b"\x7fELF")) else 0o644),
                 data) for name, data in files.items()]
    members += [(name, stat.S_IFLNK | 0o777, target.encode()) for name, target in links.items()]
    archive = bytearray()
    for inode, (name, mode, data) in enumerate([*members, ("TRAILER!!!", 0, b"")], 1):
        path = name.encode() + b"\0"
        fields = (inode, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(path), 0)
        for part in (b"070701" + b"".join(b"%08x" % value for value in fields) + path, data):
            archive += part + bytes(-len(part) % 4)
    return bytes(archive)


def _driver_files(kernel: kernels.Kernel) -> dict[str, bytes]:
    modules = {module.stem: module.read_bytes() for module in builds.modules(kernel)}
    files = {f"{HOME}/{name}.ko": data for name, data in modules.items()}
    # These rules stand in for depmod, which takes an emulated CPU many seconds.
    rules = ""
    for name, data in modules.items():
        depends = re.search(rb"\0depends=([\w,-]+)\0", data)
        first = f"modprobe -a {depends[1].decode().replace(',', ' ')}; " if depends else ""
        rules += (f"install {name} {first}[ -e /sys/module/{name} ] || "
                  f"insmod {HOME}/{name}.ko $CMDLINE_OPTS\nremove {name} rmmod {name}\n")
    files["/etc/modprobe.d/roce_nic.conf"] = rules.encode()
    files[f"{HOME}/{builds.PROVIDER}"] = builds.provider().read_bytes()
    files["/etc/libibverbs.d/roce_nic.driver"] = f"driver {HOME}/libroce_nic\n".encode()
    return files


def build(kernel: kernels.Kernel, options: Options, node: int,
          programs: Sequence[Path], added: Mapping[str, bytes],
          variables: Mapping[str, str]) -> bytes:
    """Return one node's initramfs. The programs go on its PATH."""
    guest = cache.SCRIPTS / "guest"
    nics, fabric = options.nics, options.fabric
    environment = {**sandbox.ENVIRONMENT, "ROCE_NODE": node, "ROCE_NODES": len(nics),
                   "ROCE_NIC": nics[node],
                   "ROCE_MTU": fabric.mtu if fabric else topology.DEFAULT_MTU, **variables}
    hosts = "127.0.0.1 localhost\n::1 localhost\n" + "".join(
        f"{address(peer)} node{peer}\n" for peer in range(len(nics)))

    root = {f"/usr/local/sbin/{path.name}": path.read_bytes()
            for path in [builds.agent(), *(guest / name for name in _SCRIPTS), *programs]}
    if nics[node] == "roce_nic":
        root.update(_driver_files(kernel))
        environment["ROCE_MODULE"] = f"{HOME}/roce_nic.ko"
    if fabric and fabric.hosts[node].nic:
        root[guests.SCRIPT] = guests.script(fabric.hosts[node].nic, nics[node] == "roce_nic")
    root.update(added)
    root["/etc/modprobe.d/built-in.conf"] = "".join(
        f"install {name} true\n" for name in kernel.built_in).encode()
    root["/etc/hosts"] = hosts.encode()
    root["/run/roce/environment"] = as_file(environment)
    if options.variables:
        root["/run/roce/variables"] = as_file(options.variables)

    files = {"init": (guest / "init").read_bytes(),
             "bin/busybox": (trees.base() / "usr/bin/busybox").read_bytes(),
             **{f"files{name}": data for name, data in root.items()}}
    for module in kernels.boot_modules(kernel, nics[node]):
        files[f"modules/{module.name}"] = module.read_bytes()
    return _archive(files, {f"files/usr/local/sbin/{name}": "roce-agent" for name in _REQUESTS})
