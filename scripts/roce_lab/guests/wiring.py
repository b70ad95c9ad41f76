# SPDX-License-Identifier: GPL-2.0-only
"""Decides how the nodes' ports are joined."""

import contextlib
import socket
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..artifacts import builds
from ..fabric.values import MBPS
from . import clock, layout, machine, netdevs, served
from .layout import Interface
from .options import Options
from .timing import Timing

CAPTURE = Path("/run/capture")  # the user's capture file, as the relay sees it
CONTROL = "control"             # the relay's socket, in the cluster's folder
SCRIPT = "script"               # of the simulated hosts, there too


@dataclass(frozen=True)
class Port:
    """What joins one interface to its link."""

    interface: Interface
    attachment: str = ""    # properties of the card's device
    netdev: str = ""        # as -netdev takes it, unless the port has a cable
    end: socket.socket | None = None    # that the netdev uses, if the lab holds it
    far_end: socket.socket | None = None    # of the same pair, if that is a stream
    timed_netdev: str = ""  # as -device takes it, for a virtio NIC in virtual time


@dataclass
class Card:
    """What a node's QEMU needs for one of its NICs."""

    number: int
    ports: list[Port]
    devices: list[str]      # the PCI function of each, as -device takes it
    server: served.Server | None = None     # with --qemu, this has the card and its links

    @property
    def is_virtio(self) -> bool:
        """Whether it is a Soft-RoCE node's."""
        return self.devices[0].startswith("virtio-net")

    @property
    def netdevs(self) -> list[Port]:
        """The ports that have a netdev."""
        return [port for port in self.ports if port.netdev]

    @property
    def sockets(self) -> list[socket.socket]:
        """Those that QEMU must inherit."""
        return [port.end for port in self.ports if port.end]

    @property
    def streams(self) -> list[tuple[socket.socket, socket.socket]]:
        """Its end and the far end of each socket that only one QEMU may read."""
        return [(port.end, port.far_end) for port in self.ports if port.end and port.far_end]

    def arguments(self, plugged: bool) -> list[str]:
        """Return QEMU's arguments, for a slot that may be empty."""
        if self.server:
            return self.server.arguments()
        return [*(word for port in self.netdevs for word in ("-netdev", port.netdev)),
                *(word for port in self.ports if port.timed_netdev
                  for word in ("-device", port.timed_netdev)),
                *[word for device in self.devices for word in ("-device", device)] * plugged]

    def discard_frames(self) -> None:
        """Drop what has come while no QEMU was there."""
        for end in self.sockets:
            netdevs.take(end)


@dataclass
class Wiring:
    """Each node's cards, and the relay that stands between them, if one does."""

    cards: list[list[Card]]
    relay: Path | None = None       # roce-wire or roce-fabric
    arguments: list[str] = field(default_factory=list)
    tapped: list[str] = field(default_factory=list)     # the cables that roce-tap is to read


def can_tap(options: Options) -> bool:
    """Return whether a direct link between these nodes is a cable, which roce-tap can read."""
    return len(options.nics) == 2 and _cabled(options, 0) and _cabled(options, 1)


def needs_wire(options: Options) -> bool:
    """Return whether frames must pass through roce-wire, where there is no switch."""
    kinds = {_cabled(options, node) for node in range(len(options.nics))}
    # The server's port connects to a path, and a direct link has none.
    served_netdev = bool(options.qemu) and options.link == "netdev"
    captures = bool(options.pcap) and not can_tap(options)
    return bool(options.impairments or options.virtual or served_netdev or captures
                or len(kinds) > 1)


def _cabled(options: Options, node: int) -> bool:
    return bool(options.virtual) or (options.nics[node] == "roce_nic" and options.link == "cable")


def _cable_port(interface: Interface, cable: Path, end: int) -> Port:
    cable.touch()
    return Port(interface, f"cable={machine.RUN / cable.name},cable-end={end}")


def _timed_netdev_port(interface: Interface, cable: Path) -> Port:
    cable.touch()
    name = interface.netdev_id
    return Port(interface, f"netdev={name}", timed_netdev=(
        f"roce-clock-netdev,{machine.CLOCK},cable={machine.RUN / cable.name},name={name}"))


def clock_flags(timing: Timing, name: str = clock.FILE) -> list[str]:
    """Return what has a relay keep virtual time."""
    return ["--clock", str(machine.RUN / name), "--latency", str(timing.latency)]


def _netdev_port(interface: Interface, netdev: str, end: socket.socket | None = None,
                 far_end: socket.socket | None = None) -> Port:
    name = interface.netdev_id
    return Port(interface, f"netdev={name}", f"{netdev},id={name}", end, far_end)


def _cards(options: Options, port: Callable[[int, Interface], Port]) -> list[list[Card]]:
    def card(node: int, number: int) -> Card:
        ports = [port(node, each) for each in layout.interfaces(options) if each.card == number]
        return Card(number, ports, [machine.function(options, node, each.interface, each.attachment)
                                    for each in ports])

    return [[card(node, number) for number in range(options.cards)]
            for node in range(len(options.nics))]


def _link_to_relay(node: int, interface: Interface) -> Path:
    return machine.RUN / interface.file(f"link{node}")


def _through_relay(options: Options, folder: Path, switches: str) -> Wiring:
    def port(node: int, interface: Interface) -> Port:
        path = _link_to_relay(node, interface)
        if options.virtual and options.nics[node] != "roce_nic":
            return _timed_netdev_port(interface, folder / path.name)
        if _cabled(options, node):
            return _cable_port(interface, folder / path.name, 0)
        return _netdev_port(interface, f"stream,server=off,addr.type=unix,addr.path={path}")

    cards = _cards(options, port)
    ends = [f"{'cable' if _cabled(options, node) else 'stream'}:{_link_to_relay(node, interface)}"
            for node in range(len(cards)) for interface in layout.interfaces(options)]
    flags = ["--seed", str(options.seed), "--control", str(machine.RUN / CONTROL)]
    flags += ["--pcap", str(CAPTURE)] if options.pcap else []
    for name, fraction in options.impairments.items():
        flags += [f"--{name}", repr(fraction)]
    if timing := options.virtual:
        flags += clock_flags(timing)
        flags += ["--speed", str(timing.line.rate // MBPS),
                  "--delay", str(timing.line.delay)] * (not options.fabric)
    if not options.fabric:
        return Wiring(cards, builds.wire(), flags + ends + ["none"] * len(ends) * (len(cards) == 1))
    flags += ["--explain"] if options.explain else []
    (folder / "plan").write_text(switches)
    flags.append(str(machine.RUN / "plan"))
    if options.background:
        return Wiring(cards, builds.simulated_fabric(), [*flags, str(machine.RUN / SCRIPT), *ends])
    return Wiring(cards, builds.fabric(), flags + ends)


def cables(folder: Path) -> list[Path]:
    """Return the cables in the cluster's folder."""
    return [path for path in sorted(folder.glob("link*")) if path.is_file()]


def _direct(stack: contextlib.ExitStack, options: Options, folder: Path) -> Wiring:
    if len(options.nics) == 1:
        return Wiring(_cards(options, lambda _, interface: Port(interface)))
    if _cabled(options, 0):
        return Wiring(_cards(options, lambda node, interface: _cable_port(
            interface, folder / interface.file("link"), node)), tapped=[
                str(machine.RUN / each.file("link")) for each in layout.interfaces(options)
                if options.pcap])
    # QEMU reads many frames at once from a stream. But Linux may split virtio-net's largest, and
    # another QEMU could then not take the end over.
    kind = socket.SOCK_DGRAM if "rxe" in options.nics else socket.SOCK_STREAM
    pairs = {each: netdevs.pair(stack, kind) for each in layout.interfaces(options)}

    def port(node: int, interface: Interface) -> Port:
        end, far_end = pairs[interface][node], pairs[interface][1 - node]
        if kind == socket.SOCK_STREAM:
            return _netdev_port(interface, f"socket,fd={end.fileno()}", end, far_end)
        return _netdev_port(interface, f"dgram,local.type=fd,local.str={end.fileno()}", end)

    return Wiring(_cards(options, port))


@contextlib.contextmanager
def plan(options: Options, folder: Path, switches: str, relayed: bool,
         algorithms: Sequence[int]) -> Iterator[Wiring]:
    """Create the cables in the cluster's folder, and say who plugs in where.

    The cards' servers inherit the descriptors of the algorithms.
    """
    with contextlib.ExitStack() as stack:
        wiring = (_through_relay(options, folder, switches) if relayed else
                  _direct(stack, options, folder))
        if options.qemu and "roce_nic" in options.nics:
            program = stack.enter_context(served.program(folder))
            for node, cards in enumerate(wiring.cards):
                for card in (each for each in cards if not each.is_virtio):
                    card.server = served.Server(
                        [program, *algorithms], folder, node, card.number, card.devices[0],
                        [_link_to_relay(node, port.interface) for port in card.netdevs],
                        options.explain)
        yield wiring
