# SPDX-License-Identifier: GPL-2.0-only
"""Decides how the nodes' ports are joined."""

import contextlib
import socket
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..artifacts import builds
from . import machine, served
from .options import Options

CAPTURE = Path("/run/capture")  # the user's capture file, as the relay sees it
CONTROL = "control"             # the relay's socket, in the cluster's folder


@dataclass
class Port:
    """What one node's QEMU needs for its NIC."""

    device: str         # as -device takes it
    netdev: str = ""    # as -netdev takes it, unless the NIC has a cable
    sockets: list[socket.socket] = field(default_factory=list)
    server: served.Server | None = None     # with --qemu, this has the card and its link

    @property
    def is_virtio(self) -> bool:
        """Whether it is a Soft-RoCE node's."""
        return self.device.startswith("virtio-net")

    def arguments(self, plugged: bool) -> list[str]:
        """Return QEMU's arguments, for a slot that may be empty."""
        if self.server:
            return self.server.arguments()
        return ["-netdev", self.netdev] * bool(self.netdev) + ["-device", self.device] * plugged

    def discard_frames(self) -> None:
        """Drop what has come while no QEMU was there."""
        for end in self.sockets:
            with contextlib.suppress(BlockingIOError):
                while True:
                    end.recv(1, socket.MSG_DONTWAIT)


@dataclass
class Wiring:
    """The ports, and the relay that stands between them, if one does."""

    ports: list[Port]
    relay: Path | None = None       # roce-wire or roce-fabric
    arguments: list[str] = field(default_factory=list)


def needs_wire(options: Options) -> bool:
    """Return whether frames must pass through roce-wire, where there is no switch."""
    kinds = {_cabled(options, node) for node in range(len(options.nics))}
    # The server's port takes a stream, but not the datagrams of a direct link.
    streams = bool(options.qemu) and options.link == "netdev"
    return bool(options.pcap or options.impairments) or len(kinds) > 1 or streams


def _cabled(options: Options, node: int) -> bool:
    return options.nics[node] == "roce_nic" and options.link == "cable"


def _cable_port(options: Options, node: int, folder: Path, name: str, end: int) -> Port:
    (folder / name).touch()
    return Port(machine.nic(options, node, f"cable={machine.RUN / name},cable-end={end}"))


def _netdev_port(options: Options, node: int, netdev: str) -> Port:
    return Port(machine.nic(options, node, "netdev=port"), f"{netdev},id=port")


def _link_to_relay(node: int) -> Path:
    return machine.RUN / f"link{node}"


def _through_relay(options: Options, folder: Path, switches: str) -> Wiring:
    ports, ends = [], []
    for node in range(len(options.nics)):
        path = _link_to_relay(node)
        if _cabled(options, node):
            ports.append(_cable_port(options, node, folder, path.name, 0))
            ends.append(f"cable:{path}")
        else:
            ports.append(_netdev_port(options, node,
                                      f"stream,server=off,addr.type=unix,addr.path={path}"))
            ends.append(f"stream:{path}")
    flags = ["--seed", str(options.seed), "--control", str(machine.RUN / CONTROL)]
    flags += ["--pcap", str(CAPTURE)] if options.pcap else []
    for name, fraction in options.impairments.items():
        flags += [f"--{name}", repr(fraction)]
    if not options.fabric:
        return Wiring(ports, builds.wire(), flags + [*ends, "none"][:2])
    flags += ["--explain"] if options.explain else []
    (folder / "plan").write_text(switches)
    return Wiring(ports, builds.fabric(), [*flags, str(machine.RUN / "plan"), *ends])


def cables(folder: Path) -> list[Path]:
    """Return the cables in the cluster's folder."""
    return [path for path in sorted(folder.glob("link*")) if path.is_file()]


@contextlib.contextmanager
def _joined(options: Options, folder: Path, switches: str, relayed: bool) -> Iterator[Wiring]:
    if relayed:
        yield _through_relay(options, folder, switches)
    elif len(options.nics) == 1:
        yield Wiring([Port(machine.nic(options, 0, ""))])
    elif _cabled(options, 0):
        yield Wiring([_cable_port(options, node, folder, "link", node) for node in (0, 1)])
    else:
        # With a datagram for each frame, another QEMU can take an end over at any time.
        ends = socket.socketpair(type=socket.SOCK_DGRAM)
        with ends[0], ends[1]:
            ports = [_netdev_port(options, node, f"dgram,local.type=fd,local.str={end.fileno()}")
                     for node, end in enumerate(ends)]
            for port, end in zip(ports, ends):
                port.sockets.append(end)
            yield Wiring(ports)


@contextlib.contextmanager
def plan(options: Options, folder: Path, switches: str, relayed: bool) -> Iterator[Wiring]:
    """Create the cables in the cluster's folder, and say who plugs in where."""
    with _joined(options, folder, switches, relayed) as wiring, contextlib.ExitStack() as stack:
        if options.qemu and "roce_nic" in options.nics:
            program = stack.enter_context(served.program(folder))
            for node, port in enumerate(wiring.ports):
                if not port.is_virtio:
                    port.server = served.Server(
                        program, folder, node, port.device,
                        _link_to_relay(node) if port.netdev else None, options.explain)
        yield wiring
