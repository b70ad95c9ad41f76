# SPDX-License-Identifier: GPL-2.0-only
"""Reads a fabric: its switches, what their ports face, and the settings of each part."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NoReturn, TypeVar

from ..base.report import UsageError
from . import keys, model, naming, nic, values
from .document import Table, alternatives
from .keys import SwitchSettings
from .nic import NicSettings

K = TypeVar("K")
V = TypeVar("V")

DEFAULT_NAME = "switch0"
DEFAULT_MTU = 4200
MAX_TABLES = 4096           # of each kind
MAX_SWITCH_PORTS = model.constant("PLAN_MAX_PORTS")
MAX_CHOSEN = 2**22          # ports that a file's tables choose, once for each setting
_SWITCH_AS_PORTS = 16       # a plan's line for a switch costs as much as this many ports
_HOST_MTU = values.whole(1280, model.constant("NIC_MAX_MTU"))
_MM_PER_NS = 200            # light in fibre
_CABLE = values.length(0, keys.ALL["delay"].high * _MM_PER_NS).then(
    lambda length: round(length / _MM_PER_NS))
_RATE = keys.ALL["speed"].numbers()
_PAUSE_REACTION = values.either(keys.ALL["pause_reaction"].numbers(), values.words("auto"))
LINE_KEYS = ("rate", "cable", "pause_reaction")


@dataclass(frozen=True)
class Limits:
    """How large a fabric may be."""

    hosts: int
    switches: int
    ports: int
    least_pfc_buffer: int = 0   # in a NIC


# A guest's driver wants headroom for the shared-memory cable, at any MTU.
LIVE = Limits(model.constant("LIVE_MAX_GUESTS"), model.constant("LIVE_MAX_SWITCHES"),
              model.constant("LIVE_MAX_PORTS"), least_pfc_buffer=640 * 1024)
SIMULATED = Limits(model.constant("PLAN_MAX_HOSTS"), model.constant("PLAN_MAX_SWITCHES"),
                   model.constant("PLAN_MAX_ALL_PORTS"))


@dataclass(frozen=True)
class Line:
    """A cable, and the ports at its ends."""

    rate: int = keys.ALL["speed"].initial * values.MBPS     # bits per second
    delay: int = keys.ALL["delay"].initial                  # nanoseconds, one way
    pause_reaction: int | str = "auto"


@dataclass(frozen=True)
class Port:
    """A port of a switch."""

    switch: str
    number: int


@dataclass
class Host:
    """A NIC, and where it plugs in."""

    port: Port
    line: Line
    nic: NicSettings = field(default_factory=lambda: NicSettings())


@dataclass(frozen=True)
class Link:
    """A cable between two switches."""

    ends: tuple[Port, Port]
    line: Line


@dataclass(frozen=True)
class Change:
    """Settings for some ports. In place of a switch's ports, None is all of them and itself."""

    table: Table = field(compare=False)
    where: dict[str, list[int] | None]
    settings: SwitchSettings


@dataclass(frozen=True)
class Route:
    """Next hops that replace the shortest paths to a host."""

    table: Table = field(compare=False)
    switch: str
    host: int
    ports: list[int]


@dataclass
class Fabric:
    """All that a fabric file says."""

    top: Table = field(compare=False)
    limits: Limits
    time_scale: int | None
    paced: bool
    mtu: int                # of the hosts
    # What each port of each switch faces: a host's number, or a switch's name.
    switches: dict[str, list[int | str]] = field(default_factory=dict)
    hosts: list[Host] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)     # later ones win
    routes: list[Route] = field(default_factory=list)
    facing: dict[int | str, list[Port]] = field(default_factory=dict)   # by a host or a switch
    _chosen: int = field(default=0, compare=False)

    def count_chosen(self, table: Table, ports: int) -> None:
        """Refuse a file in which many tables each choose many ports, before it takes long."""
        self._chosen += ports
        if self._chosen > MAX_CHOSEN:
            table.fail("", f"the tables choose more than {MAX_CHOSEN} ports in all, counted once "
                           "for each setting; merge those that choose the same ones")

    def forwarding_delays(self) -> dict[str, int]:
        """Return the forwarding delay of each switch for which the file gives one."""
        return {switch: delay for change in self.changes
                if isinstance(delay := change.settings.get("forwarding_delay"), int)
                for switch in change.where}

    def host_numbers(self) -> values.Kind[tuple[int, ...]]:
        """Return the kind of value that names some of the hosts."""
        return values.members(len(self.hosts))

    def named(self, table: Table, key: str, required: bool = False) -> Sequence[str]:
        """Return the switches that a key names, by default none."""
        kind = values.names(self.limits.switches, self.switches)
        names = table.require(key, kind) if required else table.get(key, kind, ())
        for name in names:
            if name not in self.switches:
                table.fail(key, f"there is no switch {name}; {alternatives(name, self.switches)}")
        return names


def mac(host: int) -> str:
    """Return a host's address."""
    return (0x5254_0000_0201 + host).to_bytes(6, "big").hex(":")


def _line(table: Table, default: Line) -> Line:
    return Line(table.get("rate", _RATE, default.rate), table.get("cable", _CABLE, default.delay),
                table.get("pause_reaction", _PAUSE_REACTION, default.pause_reaction))


def _plug(fabric: Fabric, table: Table, switch: str, peer: int | str) -> Port:
    ports = fabric.switches[switch]
    if len(ports) == MAX_SWITCH_PORTS or len(fabric.hosts) + 2 * len(fabric.links) >= (
            fabric.limits.ports - isinstance(peer, str)):
        table.fail("", f"too many ports; up to {fabric.limits.ports} are allowed in all, and "
                       f"{min(MAX_SWITCH_PORTS, fabric.limits.ports)} on one switch")
    ports.append(peer)
    port = Port(switch, len(ports) - 1)
    fabric.facing.setdefault(peer, []).append(port)
    return port


def _read_switches(fabric: Fabric, split: bool) -> dict[int, str]:
    """Declare the switches, and return the switch of each host that the file places."""
    limits = fabric.limits
    tables = fabric.top.tables("switch", MAX_TABLES)
    kind = values.names(limits.switches, () if split else None)
    names = [table.get("name", kind, ()) for table in tables]
    for table, declared in zip(tables, names):
        for name in declared:
            if name.startswith(("host", "node")) and name[4:].isdigit():
                table.fail("name", f"{name} is what reports call a NIC; choose another name")
            fabric.switches[name] = []
        if len(fabric.switches) > limits.switches:
            table.fail("name", f"too many switches; up to {limits.switches} are allowed")
    fabric.switches = fabric.switches or {DEFAULT_NAME: []}

    places: dict[int, str] = {}
    for table, declared in zip(tables, names):
        chosen = declared or tuple(fabric.switches)
        hosts = table.get("hosts", values.numbers(limits.hosts - 1), ())
        if len(hosts) % len(chosen):
            table.fail("hosts", f"{len(hosts)} hosts cannot be shared evenly among {len(chosen)} "
                                "switches; give each switch a table of its own")
        for index, host in enumerate(hosts):
            if host in places:
                table.fail("hosts", f"host {host} is on {places[host]} already, and has one port")
            places[host] = chosen[index * len(chosen) // len(hosts)]
        fabric.changes.append(Change(table, dict.fromkeys(chosen), keys.read(table)))
    return places


def _place_hosts(fabric: Fabric, places: dict[int, str], default: int | None, line: Line) -> None:
    top, kind = fabric.top, values.whole(1, fabric.limits.hosts)
    known = max(places) + 1 if places else default
    count = top.get("hosts", kind, known) if known else top.require("hosts", kind)
    if not places and len(fabric.switches) == 1:
        places = dict.fromkeys(range(count), *fabric.switches)
    if places and max(places) >= count:
        top.fail("hosts", f"is {count}, but a switch has host {max(places)}; they count from 0")
    for host in range(count):
        if host not in places:
            top.fail("switch", f"host {host} is on no switch; name it in one switch's hosts")
        fabric.hosts.append(Host(_plug(fabric, top, places[host], host), line))


def _read_links(fabric: Fabric, default: Line) -> None:
    for table in fabric.top.tables("link", MAX_TABLES):
        sides = [fabric.named(table, key, required=True) for key in ("from", "to")]
        count = table.get("count", values.whole(1, 64), 1)
        line = _line(table, default)
        if both := [name for name in sides[0] if name in sides[1]]:
            table.fail("to", f"{both[0]} cannot be linked to itself; name other switches")
        for near, far, _ in itertools.product(sides[0], sides[1], range(count)):
            ends = _plug(fabric, table, near, far), _plug(fabric, table, far, near)
            fabric.links.append(Link(ends, line))


def _check_joined(fabric: Fabric) -> None:
    reached = [next(iter(fabric.switches))]
    for name in reached:
        reached += {peer for peer in fabric.switches[name] if isinstance(peer, str)} - set(reached)
    for name in fabric.switches:
        if name not in reached:
            fabric.top.fail("link", f"no path joins {name} to {reached[0]}; add a [[link]]")


def _read_layout(top: Table, limits: Limits, hosts: int | None, split: bool) -> Fabric:
    """Read the switches, hosts and links. With split, "leaf0-leaf3" declares four switches."""
    line = _line(top, Line())
    fabric = Fabric(top, limits, top.get("time_scale", keys.ALL["time_scale"].numbers(), None),
                    top.get("paced", values.FLAG, True), top.get("mtu", _HOST_MTU, DEFAULT_MTU))
    places = _read_switches(fabric, split)
    if "mtu" in top:
        fabric.changes.insert(0, Change(top, dict.fromkeys(fabric.switches), {"mtu": fabric.mtu}))
    _place_hosts(fabric, places, hosts, line)
    _read_links(fabric, line)
    _check_joined(fabric)
    return fabric


def _host_counts(fabric: Fabric) -> dict[str, int]:
    return {name: sum(isinstance(peer, int) for peer in peers)
            for name, peers in fabric.switches.items()}


def _refuse_name(fabric: Fabric, name: str, advice: str) -> NoReturn:
    table = next(change.table for change in fabric.changes
                 if name in change.where and "name" in change.table)
    table.fail("name", f"{name} may be one switch or several; {advice}")


def _choose_layout(top: Table, limits: Limits, hosts: int | None) -> Fabric:
    """Read names such as "pod1-pod2" as ranges or not, whichever suits the rest of the file."""
    try:
        whole = _read_layout(top, limits, hosts, split=False)
    except UsageError:
        return _read_layout(top, limits, hosts, split=True)
    counts = _host_counts(whole)
    spans = naming.ranges(counts)
    if not spans or any(span.beside_own_end(counts) for span in spans):
        return whole
    try:
        split = _read_layout(top, limits, hosts, split=True)
    except UsageError:
        # Any other is more likely a range with a mistake in it.
        if all(span.count == 2 or (span.uneven(counts) and span.has_some(counts))
               for span in spans):
            return whole
        raise
    # With all hosts on one switch, the others would have no use.
    if all(span.count == 2 for span in spans) and max(counts.values()) < len(whole.hosts):
        _refuse_name(whole, spans[0].name, spans[0].match.expand(
            r'write ["\1\2", "\1\3"] for two, or \1\2_\1\3 for one'))
    return split


def read_change(fabric: Fabric, table: Table, running: bool = False) -> Change:
    """Read settings, and the keys that say which ports they are for: switch, hosts and to."""
    switches = fabric.named(table, "switch") or list(fabric.switches)
    peers: list[int | str] = [*table.get("hosts", fabric.host_numbers(), ()),
                              *fabric.named(table, "to")]
    where: dict[str, list[int] | None] = dict.fromkeys(switches)
    allowed = {name: key for name, key in keys.SWITCH_AND_PORT.items()
               if not (running and key.fixed)}
    if "hosts" in table or "to" in table:
        allowed = keys.PORT
        found: dict[str, list[int]] = {name: [] for name in switches}
        facing = [port for peer in peers for port in fabric.facing.get(peer, ())]
        for port in facing:
            if port.switch in found:
                found[port.switch].append(port.number)
        # Those of other switches take time too.
        fabric.count_chosen(table, len(facing) - sum(map(len, found.values())))
        where = {name: sorted(ports) for name, ports in found.items() if ports}
        if not where:
            table.fail("hosts" if "hosts" in table else "to",
                       "no port of the chosen switches faces these")
    return Change(table, where, keys.read(table, allowed))


def count_change(fabric: Fabric, change: Change, whole_switches: bool = True) -> None:
    """Count the ports of a change, and with whole_switches those that it does not list."""
    ports = sum(max(_SWITCH_AS_PORTS,
                    len(chosen) if chosen else whole_switches * len(fabric.switches[name]))
                for name, chosen in change.where.items())
    listed = sum(map(len, filter(None, change.where.values())))
    vlans = change.settings.get("vlans")
    fabric.count_chosen(change.table, max(listed, ports * len(change.settings))
                        + (len(vlans) if isinstance(vlans, tuple) else 0))


def _latest(count: int, tables: Sequence[tuple[int, Mapping[K, V]]]) -> list[dict[K, V]]:
    """Return for each host the last value of each key. A table comes with a mask of its hosts.

    Later tables go first, so that no host is given anything twice.
    """
    found: list[dict[K, V]] = [{} for _ in range(count)]
    done: dict[K, int] = {}
    for hosts, entries in reversed(tables):
        for key, value in entries.items():
            new = hosts & ~done.get(key, 0)
            done[key] = done.get(key, 0) | new
            while new:
                number = new.bit_length() - 1
                new ^= 1 << number
                found[number][key] = value
    return found


def _read_nics(fabric: Fabric) -> None:
    count, default = len(fabric.hosts), fabric.hosts[0].line
    settings, lines, origins = [], [], []
    for table in fabric.top.tables("nic", MAX_TABLES):
        entries, line = nic.read(table), _line(table, default)
        bits = bytearray(b"0" * count)
        for number in table.get("hosts", fabric.host_numbers(), range(count)):
            bits[number] = ord("1")
        hosts = int(bits[::-1], 2)
        settings.append((hosts, entries))
        lines.append((hosts, {key: line for key in LINE_KEYS if key in table}))
        if "weight" in table or "buffer_size" in table:
            origins.append((hosts, {"table": table}))

    for host, own, own_lines, origin in zip(fabric.hosts, _latest(count, settings),
                                            _latest(count, lines), _latest(count, origins)):
        host.nic = nic.assemble(own)
        rate, cable, reaction = (own_lines.get(key, default) for key in LINE_KEYS)
        host.line = Line(rate.rate, cable.delay, reaction.pause_reaction)
        if origin:
            nic.check(origin["table"], host.nic, fabric.limits.least_pfc_buffer)


def _read_routes(fabric: Fabric) -> None:
    for table in fabric.top.tables("route", MAX_TABLES):
        switches = fabric.named(table, "switch", required=True)
        via = set(fabric.named(table, "via", required=True))
        hosts = table.require("hosts", fabric.host_numbers())
        if len(fabric.routes) + len(switches) * len(hosts) > fabric.limits.ports:
            table.fail("hosts", f"too many routes; up to {fabric.limits.ports} pairs of a switch "
                                "and a host are allowed")
        for switch in switches if hosts else ():
            peers = fabric.switches[switch]
            if apart := sorted(via.difference(peers)):
                table.fail("via", f"{switch} has no link to {apart[0]}; name its neighbours")
            ports = [number for number, peer in enumerate(peers) if peer in via]
            fabric.count_chosen(table, len(peers) + len(hosts) * len(ports))
            fabric.routes += [Route(table, switch, host, ports) for host in hosts]


def read(top: Table, limits: Limits, hosts: int | None = None) -> Fabric:
    """Read a fabric's keys, and leave any others. It has this many hosts unless the file says."""
    fabric = _choose_layout(top, limits, hosts)
    for name, advice in naming.ambiguous(_host_counts(fabric)):
        _refuse_name(fabric, name, advice)
    for change in fabric.changes:
        count_change(fabric, change)
    for table in top.tables("port", MAX_TABLES):
        fabric.changes.append(read_change(fabric, table))
        count_change(fabric, fabric.changes[-1])
    _read_nics(fabric)
    _read_routes(fabric)
    return fabric
