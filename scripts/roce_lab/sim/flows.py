# SPDX-License-Identifier: GPL-2.0-only
"""Reads the [[flow]] tables, each of which may stand for many flows."""

import itertools
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..fabric import model, values
from ..fabric.document import Table
from ..fabric.topology import MAX_TABLES, Fabric
from ..fabric.values import SECOND
from .paths import Path, Paths

MAX_FLOWS = 65500           # a NIC has 65,534 QPs to give
MAX_OUTSTANDING = model.constant("1 << NIC_LOG_MAX_CQE")    # messages: what one CQ holds
MAX_DEPTH = model.constant("FLOW_MAX_DEPTH")
MAX_READS = model.constant("NIC_MAX_RD_ATOMIC")             # in flight on a QP
MAX_LABEL = 2**20 - 1
GROUP_MARK = "/"            # ends the table's name within a flow's
_TIMEOUT_UNIT = 4096
_DEFAULT_TIMEOUT = _TIMEOUT_UNIT << 14

Pairs = list[tuple[int, int]]


@dataclass(frozen=True)
class Flow:
    """One connection. Times are in nanoseconds."""

    name: str
    source: int             # both are indexes into the fabric's interfaces
    sink: int
    verb: str
    dscp: int
    timeout: int            # as in verbs
    retries: int
    label: int
    message: int
    depth: int
    size: int | None
    start: int
    stop: int | None
    path: Path

    def in_flight(self) -> int:
        """Return how many messages can be under way at once."""
        return min(self.depth, MAX_READS) if self.verb == "read" else self.depth

    def window_rate(self) -> int:
        """Return the bits per second that they allow. Each takes its own time and a round trip."""
        return self.path.rate * self.in_flight() * self.message // (self.path.bdp() + self.message)


def _name(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,23}", value):
        raise ValueError
    return value


_NAME = values.Kind("up to 24 letters, digits, '_' and '-' that start with a letter", _name)
_VERB = values.words("write", "read", "send")
_PATTERN = values.words("all", "pairs", "random")


def _below(limit: int, rng: random.Random) -> int:
    # Only random() is promised to give the same numbers in every version of Python.
    return int(rng.random() * limit)


def _at_random(sources: Sequence[int], sinks: Sequence[int], rng: random.Random) -> Pairs:
    """Share the sinks out evenly. There are two or more, or one that is no source."""
    order = sorted(sinks, key=lambda _: rng.random())
    chosen = (order * (len(sources) // len(order) + 1))[:max(len(sources), len(order))]
    for index, source in enumerate(sources):
        if chosen[index] == source:
            other = next(place % len(chosen) for place in itertools.count(index + 1)
                         if chosen[place % len(chosen)] != source)
            chosen[index], chosen[other] = chosen[other], source
    return list(zip(sources, chosen))


def _too_many(table: Table, count: int, room: int) -> None:
    if count > room:
        table.fail("", f"makes {MAX_FLOWS - room + count} flows in all, and up to {MAX_FLOWS} "
                       "are allowed")


def _pairs(fabric: Fabric, table: Table, count: int, room: int, rng: random.Random) -> Pairs:
    everyone = tuple(range(len(fabric.hosts)))
    hosts = values.either(values.numbers(everyone[-1]), values.choice({"all": everyone}))
    sources, sinks = table.require("from", hosts), table.require("to", hosts)
    pattern = table.get("pattern", _PATTERN, "all")
    if not sources or not sinks:
        table.fail("to" if sources else "from", f"names no host; give {hosts.allowed}")
    if len(sinks) == 1 and sinks[0] in sources and (len(sources) == 1 or pattern != "all"):
        table.fail("to", f"host {sinks[0]} cannot send to itself; name another")
    if pattern == "all":
        _too_many(table, (len(sources) * len(sinks) - len({*sources} & {*sinks})) * count, room)
        return [(source, sink) for source in sources for sink in sinks if source != sink]
    _too_many(table, len(sources) * count, room)
    if pattern == "random":
        return _at_random(sources, sinks, rng)
    if len(sources) != len(sinks):
        table.fail("to", f'names {len(sinks)} hosts; with pattern = "pairs" it must name as many '
                         f"as from, which is {len(sources)}")
    if same := [source for source, sink in zip(sources, sinks) if source == sink]:
        table.fail("to", f"host {same[0]} cannot send to itself; give the hosts in another order")
    return list(zip(sources, sinks))


def _interface_pairs(fabric: Fabric, table: Table) -> Pairs:
    every = tuple(range(len(fabric.hosts[0])))
    kind = values.either(values.numbers(every[-1]), values.choice({"all": every}))
    sources = table.get("interfaces", kind, (0,))
    sinks = table.get("to_interfaces", kind, sources)
    if not sources:
        table.fail("interfaces", f"names no interface; give {kind.allowed}")
    if len(sinks) != len(sources):
        table.fail("to_interfaces", f"names {len(sinks)}, and must name as many as interfaces, "
                                    f"which is {len(sources)}")
    return list(zip(sources, sinks))


def _with_bdp_depth(flow: Flow, spare: int) -> Flow:
    # Twice what fills the path leaves some for queues on the way.
    depth = min(2 * flow.path.bdp() // flow.message, flow.depth + spare, MAX_DEPTH)
    return replace(flow, depth=depth) if depth > flow.depth else flow


def _read_table(fabric: Fabric, paths: Paths, table: Table, name: str, duration: int, room: int,
                rng: random.Random) -> list[Flow]:
    count = table.get("count", values.whole(1, MAX_FLOWS), 1)
    rails = _interface_pairs(fabric, table)
    pairs = _pairs(fabric, table, count * len(rails), room, rng)
    verb = table.get("verb", _VERB, "write")
    message = table.get("message", values.size(1, 2**31), 2**20)
    depth = table.get("depth", values.whole(1, MAX_DEPTH), 16)
    size = table.get("size", values.size(1, 10**15), None)
    dscp = table.get("dscp", values.whole(0, 63), None)
    label = table.get("flow_label", values.whole(1, MAX_LABEL), None)
    retries = table.get("retries", values.whole(0, 7), 7)
    timeout = table.get("ack_timeout", values.time(1000, 60 * SECOND), _DEFAULT_TIMEOUT)
    timeout = max(1, ((timeout - 1) // _TIMEOUT_UNIT).bit_length())

    start, stagger, jitter = (table.get(key, values.time(0, duration), 0)
                              for key in ("start", "stagger", "jitter"))
    stop = table.get("stop", values.time(0, 3600 * SECOND), None)
    latest = start + stagger * (len(pairs) * len(rails) * count - 1) + jitter
    if latest >= min(duration, duration if stop is None else stop):
        table.fail("stop" if latest < duration else "start",
                   f"the last flow starts at {values.format_time(latest)}, which must be before "
                   f"{'this' if latest < duration else 'the duration ends'}")

    flows: list[Flow] = []
    for hosts, rail, copy in itertools.product(pairs, rails, range(count)):
        source, sink = map(fabric.index, hosts, rail)
        path = paths.between(source, sink) or table.fail(
            "interfaces", f"no links join interface {rail[0]} of host {hosts[0]} to interface "
                          f"{rail[1]} of host {hosts[1]}")
        tos = fabric.interfaces[sink if verb == "read" else source].nic.get("tos", 0)
        drawn_label, delay = 1 + _below(MAX_LABEL, rng), _below(jitter, rng)
        own = f"{GROUP_MARK}{hosts[0]}-{hosts[1]}" * (len(pairs) > 1)
        own += f"{GROUP_MARK}if{rail[0]}" * (len(rails) > 1)
        own += f"{GROUP_MARK}{copy}" * (count > 1)
        flows.append(Flow(name + own, source, sink, verb, tos >> 2 if dscp is None else dscp,
                          timeout, retries, label or drawn_label, message, depth, size,
                          start + stagger * len(flows) + delay, stop, path))
    return flows


def read(fabric: Fabric, duration: int, seed: int) -> list[Flow]:
    """Return every flow of a file."""
    flows: list[Flow] = []
    names = set()
    outstanding = 0
    paths = Paths(fabric)
    bulk: list[int] = []    # the flows that say nothing of their messages
    for number, table in enumerate(fabric.top.tables("flow", MAX_TABLES), 1):
        name = table.get("name", _NAME, f"flow{number}")
        if name in names:
            table.fail("name", f"{name} is the name of an earlier flow; give another")
        names.add(name)
        # A table's own numbers stay as they were when another table is changed.
        rng = random.Random(seed * MAX_TABLES + number)
        new = _read_table(fabric, paths, table, name, duration, MAX_FLOWS - len(flows), rng)
        outstanding += len(new) * new[0].depth
        if outstanding > MAX_OUTSTANDING:
            table.fail("depth", f"the flows' depths sum to {outstanding}, and up to "
                                f"{MAX_OUTSTANDING} is allowed")
        if "message" not in table and "depth" not in table:
            bulk += range(len(flows), len(flows) + len(new))
        flows += new
    for index in bulk:
        flows[index] = _with_bdp_depth(flows[index], (MAX_OUTSTANDING - outstanding) // len(bulk))
    return flows
