# SPDX-License-Identifier: GPL-2.0-only
"""Reads the [[event]] tables: what changes while a scenario runs."""

from dataclasses import dataclass

from ..fabric import nic, topology, values
from ..fabric.document import Table
from ..fabric.topology import Change, Fabric, Port

MAX_EVENTS = 1000

_RECEIVE_RATE = values.either(values.rate(0, nic.MAX_RATE, values.MBPS),
                              values.words("unlimited"))
_LINK = values.choice({"up": True, "down": False})


@dataclass(frozen=True)
class Receive:
    """Some NICs work off their frames at this many bits per second; None is no limit."""

    hosts: tuple[int, ...]
    rate: int | None


@dataclass(frozen=True)
class Link:
    """The cables at some ports are plugged in or pulled out."""

    ports: list[Port]
    up: bool


@dataclass(frozen=True)
class Event:
    """One thing that happens."""

    table: Table
    at: int
    action: Receive | Link | Change


def _action(fabric: Fabric, table: Table) -> Receive | Link | Change:
    rate, up = table.get("receive_rate", _RECEIVE_RATE, None), table.get("link", _LINK, None)
    change = topology.read_change(fabric, table, running=True)
    topology.count_change(fabric, change, whole_switches=False)
    if [rate is not None, up is not None, bool(change.settings)].count(True) != 1:
        table.finish()
        table.fail("", "give one of receive_rate, link, and settings of a switch")
    if rate is not None:
        for key in ("switch", "to"):
            if key in table:
                table.fail(key, "does not go with receive_rate; name the NICs with hosts")
        return Receive(table.require("hosts", fabric.host_numbers()),
                       rate if isinstance(rate, int) else None)
    if up is None:
        return change
    if not any(key in table for key in ("switch", "hosts", "to")):
        table.fail("link", "say which links, with hosts, or with switch and to")
    fabric.count_chosen(table, sum(len(fabric.switches[switch])
                                   for switch, ports in change.where.items() if not ports))
    return Link([Port(switch, number) for switch, ports in change.where.items()
                 for number in ports or range(len(fabric.switches[switch]))], up)


def read(fabric: Fabric, duration: int) -> list[Event]:
    """Return a file's events, in order of time."""
    events = [Event(table, table.require("at", values.time(0, duration)), _action(fabric, table))
              for table in fabric.top.tables("event", MAX_EVENTS)]
    return sorted(events, key=lambda event: event.at)
