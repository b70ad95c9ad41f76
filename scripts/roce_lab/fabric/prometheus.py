# SPDX-License-Identifier: GPL-2.0-only
"""`switch show --prometheus`: the switches' counters in Prometheus' text format."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

from .state import Port, State

# By the switch's name for each. A name that ends in _total is a counter, and any other a gauge.
_OF_PRIORITY = {
    "rx_frames": ("rx_frames_total", "Frames received, except pauses and link-local frames."),
    "tx_frames": ("tx_frames_total", "Frames sent, except pauses and link-local frames."),
    "rx_bytes": ("rx_bytes_total", "Bytes of the frames received."),
    "tx_bytes": ("tx_bytes_total", "Bytes of the frames sent."),
    "rx_pauses": ("rx_pauses_total", "Pause frames received whose time is not 0."),
    "tx_pauses": ("tx_pauses_total", "Pause frames sent whose time is not 0."),
    "rx_pause_ns": ("rx_pause_seconds_total", "Time for which the port was paused."),
    "tx_pause_ns": ("tx_pause_seconds_total", "Time for which the port paused its peer."),
    "rx_pauses_ignored": ("rx_pauses_ignored_total", "Link-wide pauses, and those without PFC."),
    "ecn_marks": ("ecn_marks_total", "Frames that the port marked."),
    "watchdog_storms": ("watchdog_storms_total", "Times that the PFC watchdog began to act."),
    "watchdog_restores": ("watchdog_restores_total", "Times that the watchdog stopped acting."),
    "queue_bytes": ("queue_bytes", "Bytes that wait to leave by the port."),
    "queue_peak": ("queue_peak_bytes", "The most bytes that have waited to leave."),
    "ingress_bytes": ("ingress_bytes", "Bytes from the port that are still in the switch."),
    "ingress_peak": ("ingress_peak_bytes", "The most ingress bytes that there have been."),
    "headroom_bytes": ("headroom_bytes", "Ingress bytes that are in the headroom."),
    "headroom_peak": ("headroom_peak_bytes", "The most bytes that the headroom has held."),
}
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


class _Sample(NamedTuple):
    name: str
    meaning: str
    labels: Mapping[str, object]
    value: int | Decimal


def _of_port(switch: str, port: Port) -> Iterator[_Sample]:
    labels = {"switch": switch, "port": port.port, "peer": port.peer}
    yield _Sample("port_up", "1 if the port has a link.", labels, int(port.up))
    for priority in port.priorities:
        own = {**labels, "priority": priority.number}
        for key, (name, meaning) in _OF_PRIORITY.items():
            count = priority.counters[key]
            yield _Sample(name, meaning, own,
                          Decimal(count).scaleb(-9) if key.endswith("_ns") else count)
        for cause, count in priority.drop_causes.items():
            yield _Sample("drops_total", "Frames dropped.", {**own, "cause": cause}, count)


def _samples(shown: State) -> Iterator[_Sample]:
    for switch in shown.switches:
        labels, memory = {"switch": switch.name}, switch.memory
        yield _Sample("memory_bytes", "Buffer and headroom in use.", labels, memory.bytes)
        yield _Sample("memory_peak_bytes", "The most that has been in use.", labels, memory.peak)
        yield _Sample("memory_need_bytes", "Buffer and headroom in all.", labels, memory.need)
        for port in switch.ports:
            yield from _of_port(switch.name, port)


def as_text(shown: State) -> str:
    """Return every counter, with the samples of each metric together as the format demands."""
    metrics: dict[str, list[str]] = {}
    for sample in _samples(shown):
        name = f"roce_switch_{sample.name}"
        kind = "counter" if name.endswith("_total") else "gauge"
        lines = metrics.setdefault(name, [f"# HELP {name} {sample.meaning}",
                                          f"# TYPE {name} {kind}"])
        labels = ",".join(f'{key}="{str(value).translate(_ESCAPES)}"'
                          for key, value in sample.labels.items())
        lines.append(f"{name}{{{labels}}} {Decimal(sample.value):f}")
    return "".join(f"{line}\n" for lines in metrics.values() for line in lines)
