# SPDX-License-Identifier: GPL-2.0-only
"""The files that a node gets once it has booted: the checkout's builds, and its identity."""

import itertools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..artifacts import builds, kernels
from ..fabric import guests, live, topology
from ..host import sandbox
from . import layout
from .initramfs import HOME, PROGRAMS
from .options import Options
from .variables import as_file

ENVIRONMENT = "/run/roce/environment"
_INTERFACES = "/run/roce/interfaces"    # for roce-port-up
MODULE = f"{HOME}/roce_nic.ko"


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


def _hosts(options: Options) -> bytes:
    interfaces = layout.interfaces(options)
    lines = ["127.0.0.1 localhost", "::1 localhost"]
    for node, each in itertools.product(range(len(options.nics)), interfaces):
        names = ([f"node{node}"] * (each.number == 0)
                 + [f"node{node}-{each.number}"] * (len(interfaces) > 1))
        lines.append(f"{live.address(options.fabric, node, each.number).ip} {' '.join(names)}")
    return "".join(f"{line}\n" for line in lines).encode()


def _interface_files(options: Options, node: int) -> dict[str, bytes]:
    nic, fabric = options.nics[node], options.fabric
    files, table = {}, ""
    for each in layout.interfaces(options):
        path = each.file(guests.SCRIPT)
        if script := fabric and guests.script_of(fabric, node, each.number, nic == "roce_nic"):
            files[path] = script
        table += (f"{each.number} {live.address(fabric, node, each.number)} {path} "
                  f"{' '.join(layout.in_sysfs(options, nic, each))}\n")
    return files | {_INTERFACES: table.encode()}


def _own_files(options: Options, node: int) -> dict[str, bytes]:
    nics, fabric = options.nics, options.fabric
    addresses = [str(live.address(fabric, node, each.number))
                 for each in layout.interfaces(options)]
    environment = {**sandbox.ENVIRONMENT, "ROCE_NODE": node, "ROCE_NODES": len(nics),
                   "ROCE_NIC": nics[node], "ROCE_ADDRESS": addresses[0],
                   "ROCE_ADDRESSES": " ".join(addresses),
                   "ROCE_MTU": fabric.mtu if fabric else topology.DEFAULT_MTU,
                   **options.extras.environment(nics[node])}
    if nics[node] == "roce_nic":
        environment["ROCE_MODULE"] = MODULE
    files = {ENVIRONMENT: as_file(environment), **_interface_files(options, node)}
    if options.variables:
        files["/run/roce/variables"] = as_file(options.variables)
    return files


def build(kernel: kernels.Kernel, options: Options, programs: Sequence[Path],
          added: Mapping[str, bytes]) -> list[dict[str, bytes]]:
    """Return each node's files by path. The programs go on its PATH."""
    common = {f"{PROGRAMS}/{path.name}": path.read_bytes() for path in programs} | dict(added)
    common["/etc/hosts"] = _hosts(options)
    driver = _driver_files(kernel) if "roce_nic" in options.nics else {}
    return [common | (driver if nic == "roce_nic" else {}) | _own_files(options, node)
            for node, nic in enumerate(options.nics)]
