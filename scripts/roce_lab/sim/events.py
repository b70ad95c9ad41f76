# SPDX-License-Identifier: GPL-2.0-only
"""Reads the [[event]] tables: what changes while a scenario runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..fabric import nic, topology, values
from ..fabric.document import Table
from ..fabric.topology import Cables, Change, Fabric

MAX_EVENTS = 1000

_RECEIVE_RATE = values.either(values.rate(0, nic.MAX_RATE, values.MBPS),
                              values.words("unlimited"))


@dataclass(frozen=True)
class Receive:
    """Some NICs work off their frames at this many bits per second; None is no limit."""

    interfaces: Sequence[int]
    rate: int | None


@dataclass(frozen=True)
class Event:
    """One thing that happens."""

    table: Table
    at: int
    action: Receive | Cables | Change


def _action(fabric: Fabric, table: Table) -> Receive | Cables | Change:
    rate = table.get("receive_rate", _RECEIVE_RATE, None)
    change = topology.read_change(fabric, table, running=True)
    topology.count_change(fabric, change, whole_switches=False)
    cables = topology.read_cables(fabric, change)
    if [rate is not None, bool(cables), bool(change.settings)].count(True) != 1:
        table.finish()
        table.fail("", "give one of receive_rate, link, and settings of a switch")
    if rate is not None:
        for key in ("switch", "to"):
            if key in table:
                table.fail(key, "does not go with receive_rate; name the NICs with hosts")
        return Receive(fabric.chosen(table, required=True), rate if isinstance(rate, int) else None)
    if cables:
        fabric.count_chosen(table, sum(len(fabric.switches[switch])
                                       for switch, ports in change.where.items() if not ports))
    return cables or change


def read(fabric: Fabric, duration: int) -> list[Event]:
    """Return a file's events, in order of time."""
    events = [Event(table, table.require("at", values.time(0, duration)), _action(fabric, table))
              for table in fabric.top.tables("event", MAX_EVENTS)]
    return sorted(events, key=lambda event: event.at)
