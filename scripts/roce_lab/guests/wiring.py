# SPDX-License-Identifier: GPL-2.0-only
"""Decides how the nodes' ports are joined."""

import socket
from dataclasses import dataclass, field
from pathlib import Path

from ..artifacts import builds
from ..fabric import live
from . import machine
from .options import Options

CAPTURE = Path("/run/capture")  # the user's capture file, as the relay sees it
CONTROL = "control"             # roce-fabric's socket, in the cluster's folder


@dataclass
class Port:
    """What one node's QEMU needs for its NIC."""

    arguments: list[str]
    sockets: list[socket.socket] = field(default_factory=list)


@dataclass
class Wiring:
    """The ports, and the relay that stands between them, if one does."""

    ports: list[Port]
    relay: Path | None = None       # roce-wire or roce-fabric
    arguments: list[str] = field(default_factory=list)


def needs_wire(options: Options) -> bool:
    """Return whether frames must pass through roce-wire, where there is no switch."""
    kinds = {_cabled(options, node) for node in range(len(options.nics))}
    return bool(options.pcap or options.impairments) or len(kinds) > 1


def _cabled(options: Options, node: int) -> bool:
    return options.nics[node] == "roce_nic" and options.link == "cable"


def _cable_port(options: Options, node: int, folder: Path, name: str, end: int) -> Port:
    (folder / name).touch()
    return Port(machine.nic(options, node, f"cable={machine.RUN / name},cable-end={end}"))


def _netdev_port(options: Options, node: int, netdev: str) -> Port:
    return Port(["-netdev", f"{netdev},id=port", *machine.nic(options, node, "netdev=port")])


def _through_relay(options: Options, folder: Path) -> Wiring:
    ports, ends = [], []
    for node in range(len(options.nics)):
        path = machine.RUN / f"link{node}"
        if _cabled(options, node):
            ports.append(_cable_port(options, node, folder, path.name, 0))
            ends.append(f"cable:{path}")
        else:
            ports.append(_netdev_port(options, node,
                                      f"stream,server=off,addr.type=unix,addr.path={path}"))
            ends.append(f"stream:{path}")
    flags = ["--seed", str(options.seed)] + (["--pcap", str(CAPTURE)] if options.pcap else [])
    for name, fraction in options.impairments.items():
        flags += [f"--{name}", repr(fraction)]
    if not options.fabric:
        return Wiring(ports, builds.wire(), flags + [*ends, "none"][:2])
    flags += ["--explain"] if options.explain else []
    (folder / "plan").write_text(live.checked_plan(options.fabric, options.seed))
    return Wiring(ports, builds.fabric(), [*flags, "--control", str(machine.RUN / CONTROL),
                                           str(machine.RUN / "plan"), *ends])


def plan(options: Options, folder: Path) -> Wiring:
    """Create the cables in the cluster's folder, and say who plugs in where."""
    if options.fabric or needs_wire(options):
        return _through_relay(options, folder)
    if len(options.nics) == 1:
        return Wiring([Port(machine.nic(options, 0, ""))])
    if _cabled(options, 0):
        return Wiring([_cable_port(options, node, folder, "link", node) for node in (0, 1)])
    ports = []
    for node, end in enumerate(socket.socketpair()):
        ports.append(_netdev_port(options, node,
                                  f"stream,server=off,addr.type=fd,addr.str={end.fileno()}"))
        ports[node].sockets.append(end)
    return Wiring(ports)
