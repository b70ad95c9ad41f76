# SPDX-License-Identifier: GPL-2.0-only
"""The settings and counters of running switches: what `switch show --json` prints."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

# In the units of a plan. A list is a set of priorities, or a value for each index.
Setting = bool | int | float | str | list[int | float | str]


@dataclass(frozen=True)
class Priority:
    """The counters of one priority of a port."""

    number: int
    counters: Mapping[str, int]     # "drops" is the sum of drop_causes
    drop_causes: Mapping[str, int]


@dataclass(frozen=True)
class FarEnd:
    """The other end of a link between switches."""

    switch: str
    port: int


@dataclass(frozen=True)
class Lag:
    """The link aggregation group that a port is in."""

    ports: list[int]
    distributing: bool      # this port sends its share
    partner: str | None     # the host's LACP system, unless the group is static


@dataclass(frozen=True)
class Port:
    """A port, which has either a host or a link."""

    port: int
    up: bool
    host: int | None
    link: FarEnd | None
    settings: Mapping[str, Setting]
    priorities: list[Priority]
    interface: int | None = None    # of the host, if that has several
    lag: Lag | None = None

    @property
    def peer(self) -> str:
        """Return the name of what it is joined to."""
        if self.link:
            return self.link.switch
        return f"node{self.host}" + f":{self.interface}" * (self.interface is not None)


@dataclass(frozen=True)
class Memory:
    """A switch's memory, in bytes."""

    buffer: int
    headroom: int
    need: int
    bytes: int
    peak: int


@dataclass(frozen=True)
class Switch:
    """One switch."""

    name: str
    settings: Mapping[str, Setting]
    memory: Memory
    ports: list[Port]
    addresses: list[str] = field(default_factory=list)          # of a router, with their prefixes
    neighbours: Mapping[str, str] = field(default_factory=dict)  # MAC addresses by IP address


@dataclass(frozen=True)
class State:
    """The whole fabric."""

    time_scale: int
    paced: bool
    switches: list[Switch]


def _priority(number: int, answer: Any) -> Priority:
    return Priority(number, {**answer, "drops": sum(answer["drops"].values())}, answer["drops"])


def _port(answer: Any) -> Port:
    return Port(answer["port"], answer["up"], answer["host"],
                answer["link"] and FarEnd(**answer["link"]), answer["settings"],
                [_priority(*each) for each in enumerate(answer["priorities"])],
                answer["interface"], answer["lag"] and Lag(**answer["lag"]))


def from_json(answer: Any) -> State:
    """Read roce-fabric's answer to show."""
    return State(answer["time_scale"], answer["paced"], [
        Switch(each["name"], each["settings"], Memory(**each["memory"]),
               list(map(_port, each["ports"])), each["addresses"], each["neighbours"])
        for each in answer["switches"]])


def _port_json(port: Port) -> dict[str, object]:
    return {**asdict(port), "peer": port.peer, "priorities": [
        {"priority": each.number, **each.counters, "drop_causes": each.drop_causes}
        for each in port.priorities]}


def to_json(state: State) -> dict[str, object]:
    """Return format 1 of `switch show --json`."""
    return {"format": 1, **vars(state), "switches": [
        {**vars(switch), "memory": vars(switch.memory),
         "ports": list(map(_port_json, switch.ports))} for switch in state.switches]}
