# SPDX-License-Identifier: GPL-2.0-only
"""What `switch show` prints: counters as a table, settings as a file has them, or both as JSON."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from . import plan, settings, values
from .settings import Key

State = dict[str, Any]

# Two lines of title, and the counter.
_COUNTERS = [("frames", "in", "rx_frames"), ("frames", "out", "tx_frames"),
             ("", "drops", "drops"), ("pauses", "sent", "tx_pauses"),
             ("pauses", "heard", "rx_pauses"), ("ECN", "marks", "ecn_marks"),
             ("queue", "bytes", "queue_bytes"), ("queue", "peak", "queue_peak")]
_RARE = ("rx_pauses_ignored", "watchdog_storms", "watchdog_restores")


def arranged(shown: State) -> State:
    """Return roce-fabric's answer with each port's peer named, and its drops summed."""
    for switch in shown["switches"]:
        for port in switch["ports"]:
            port["peer"] = port["link"]["switch"] if port["link"] else f"node{port['host']}"
            port["priorities"] = [
                {"priority": priority, **counters, "drops": sum(counters["drops"].values()),
                 "drop_causes": counters["drops"]}
                for priority, counters in enumerate(port["priorities"])]
    return {"format": 1, **shown}


def as_json(state: State) -> str:
    """Return it all."""
    return json.dumps(state) + "\n"


def _rows(port: State) -> Iterator[list[str]]:
    modes = [[mode for mode in ("pfc", "ecn") if priority in port["settings"][mode]]
             for priority in range(settings.PRIORITIES)]
    for counters, mode in zip(port["priorities"], modes):
        notes = [f"{name} {count}" for name, count in [
            *counters["drop_causes"].items(), *((name, counters[name]) for name in _RARE)] if count]
        cells = [counters[name] for _, _, name in _COUNTERS]
        if mode or notes or any(cells) or not counters["priority"]:
            yield [str(port["port"]), port["peer"], str(counters["priority"]),
                   "+".join(mode) or "-", *map(str, cells),
                   ", ".join(notes + ["down"] * (not port["up"]))]


def aligned(rows: Sequence[Sequence[str]], left: Sequence[int]) -> list[str]:
    """Return lines with the columns set right, apart from those that left names."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(cell.ljust(width) if index in left else cell.rjust(width)
                      for index, (cell, width) in enumerate(zip(row, widths))).rstrip()
            for row in rows]


def as_table(state: State) -> str:
    """Return a row for priority 0 of each port, and for any other that is set up or in use."""
    titles = [("", "port"), ("", "peer"), ("", "prio"), ("", "mode"),
              *(column[:2] for column in _COUNTERS), ("", "")]
    tables = []
    for switch in state["switches"]:
        rates = sorted({port["settings"]["speed_mbps"] * settings.MBPS for port in switch["ports"]})
        speed = " and ".join(map(values.spell_rate, rates)) if state["paced"] else "no rate limit"
        rows = [*zip(*titles), *(row for port in switch["ports"] for row in _rows(port))]
        memory = ("memory: {need} bytes needed ({buffer} buffer + {headroom} headroom), "
                  "{bytes} in use, peak {peak}").format(**switch["memory"])
        tables.append("\n".join([f"{switch['name']}: {speed}, time scale {state['time_scale']}",
                                 *aligned(rows, (1, 3, len(titles) - 1)), memory, ""]))
    return "\n".join(tables)


def _value(key: Key, value: object) -> str:
    if type(value) is int and key.spell is not str:
        value = key.spell(value * key.plan_unit)
    return json.dumps(value)


def _lines(keys: Mapping[str, Key], shown: State) -> Iterator[str]:
    for name, key in keys.items():
        value = shown[name + key.plan_suffix]
        if not isinstance(value, list) or name in ("pfc", "ecn"):
            yield f"{name} = {_value(key, value)}"
            continue
        groups = plan.by_value((index, _value(key, each)) for index, each in enumerate(value))
        pairs = ", ".join(f"{indexes if indexes.isdigit() else json.dumps(indexes)} = {word}"
                          for word, indexes in groups.items())
        yield f"{name} = {{{pairs}}}" if len(groups) > 1 else f"{name} = {next(iter(groups))}"


def as_settings(state: State) -> str:
    """Return tables that can be added to the fabric's file. Ports that agree share one."""
    tables = []
    for switch in state["switches"]:
        name = json.dumps(switch["name"])
        tables.append(["[[switch]]", f"name = {name}",
                       *_lines(settings.SWITCH, switch["settings"])])
        groups: dict[tuple[str, ...], list[State]] = {}
        for port in switch["ports"]:
            groups.setdefault(tuple(_lines(settings.PORT, port["settings"])), []).append(port)
        for lines, ports in groups.items():
            hosts = sorted(port["host"] for port in ports if not port["link"])
            links = sorted({port["peer"] for port in ports if port["link"]})
            tables.append(["[[port]]", f"switch = {name}",
                           *[f'hosts = "{plan.ranges(hosts)}"'] * bool(hosts),
                           *[f"to = {json.dumps(links)}"] * bool(links), *lines])
    return "\n".join("".join(f"{line}\n" for line in table) for table in tables)
