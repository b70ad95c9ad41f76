# SPDX-License-Identifier: GPL-2.0-only
"""Writes a scenario as the script that roce-sim reads (hw_model/sim/scenario.h)."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..fabric import settings
from ..fabric.plan import Plan
from .events import Event, Link, Receive
from .flows import Flow
from .scenario import Scenario

# As in include/roce_nic/dcb.h and hw_model/nic/nic.h.
_NO_PRIORITY = 0xff
_SHARE_ETS = 0x100
_TRUST = {"none": 0, "dscp": 1, "pcp": 2, "dscp-pcp": 3, "pcp-dscp": 7}
_UNLIMITED = 2**32 - 1
_NEVER = 2**64 - 1

_AS_REGISTER: Mapping[str, Callable[[Any], int]] = {
    "trust": _TRUST.__getitem__,
    "pfc": lambda priorities: sum(1 << each for each in priorities),
    "weight": lambda weight: 0 if weight == "strict" else _SHARE_ETS | weight,
    "max_rate": lambda rate: rate // 1000,
    "storm_timeout": lambda time: time // settings.MS,
}


def _plain(value: int | str) -> int:
    return _NO_PRIORITY if value == "none" else int(value)


def _registers(nic: settings.Settings) -> Iterator[tuple[str, int, int]]:
    for name, value in nic.items():
        if name == "dcqcn":
            value = {index: value[key] for index, key in enumerate(settings.DCQCN) if key in value}
        if name != "tos":
            for index, each in value.items() if isinstance(value, dict) else [(0, value)]:
                yield name, index, _AS_REGISTER.get(name, _plain)(each)


def _flow(flow: Flow) -> str:
    return " ".join(map(str, [
        "flow", flow.name, flow.source, flow.sink, flow.verb, flow.dscp, flow.timeout, flow.retries,
        flow.label, flow.message, flow.depth, flow.size or _NEVER, flow.start,
        flow.stop or _NEVER]))


def _add_event(script: Plan, event: Event, switches: Mapping[str, int]) -> None:
    action, at = event.action, f"at {event.at}"
    if isinstance(action, Receive):
        rate = _UNLIMITED if action.rate is None else action.rate // settings.MBPS
        script.lines += [f"{at} receive {host} {rate}" for host in action.hosts]
    elif isinstance(action, Link):
        script.lines += [f"{at} link {switches[port.switch]} {port.number} {action.up:d}"
                         for port in action.ports]
    else:
        script.add(f"{at} change", event.table, "")
        script.change(action)


def write(scenario: Scenario) -> Plan:
    """Return all that is not in the fabric's plan."""
    fabric = scenario.fabric
    script = Plan(fabric.top)
    script.lines.append(
        f"run {scenario.duration} {scenario.sample} {scenario.measure_from} {fabric.mtu}")
    for number, host in enumerate(fabric.hosts):
        script.lines += [f"nic {number} {name} {index} {value}"
                         for name, index, value in _registers(host.nic)]
        script.add(f"commit {number}", fabric.top, f"nic (host {number})")
    script.lines += map(_flow, scenario.flows)
    switches = {name: number for number, name in enumerate(fabric.switches)}
    for event in scenario.events:
        _add_event(script, event, switches)
    return script
