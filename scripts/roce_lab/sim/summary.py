# SPDX-License-Identifier: GPL-2.0-only
"""What `roce-lab sim` prints of a run."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence

from ..fabric.values import spell_time
from . import results
from .engine import Run
from .results import Row
from .scenario import Scenario

_PORTS_SHOWN = 3    # for each of the columns that choose them
_FAILURES_SHOWN = 10


def columns(table: Sequence[Sequence[object]]) -> Iterator[str]:
    """Yield a table's lines, with all but its first column aligned to the right."""
    cells = [[str(cell) for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*cells)]
    for first, *rest in cells:
        yield "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])


def _rates(flows: list[Row], measure_from: int) -> list[str]:
    measured = [(float(flow["gbps"]), max(float(flow["start_us"]), measure_from / 1000),
                 float(flow["end_us"])) for flow in flows if flow["gbps"]]
    if not measured:
        return ["-"] * 4
    rates, starts, ends = zip(*measured)
    # Flows that take turns must not add up to more than their link.
    span = max(ends) - min(starts)
    together = sum(rate * (end - start) for rate, start, end in measured) / span
    return [f"{rate:.2f}" for rate in (together, min(rates), statistics.median(rates), max(rates))]


def _group(name: str, flows: list[Row], measure_from: int) -> list[object]:
    states = Counter(flow["state"] for flow in flows)
    ends = [float(flow["end_us"]) for flow in flows if flow["state"] == "finished"]
    return [name, f"{results.total(flows, 'bytes') / 1e6:.1f}", *_rates(flows, measure_from),
            ", ".join(f"{count} {state}" for state, count in states.items())
            + (f" by {max(ends) / 1000:.3f} ms" if len(ends) == len(flows) else "")]


def _ports(ports: list[Row]) -> Iterator[str]:
    notable = {results.port_name(port): port
               for column in ("queue_peak", "drops", "paused_us", "marks")
               for port in results.highest(ports, column, _PORTS_SHOWN)}
    return columns([
        ["Busiest ports", "Gb/s", "mean KB", "peak KB", "paused ms", "marks", "drops"],
        *([name, f"{float(port['line_gbps']):.2f}", f"{int(port['queue_mean']) / 1000:.1f}",
           f"{int(port['queue_peak']) / 1000:.1f}", f"{float(port['paused_us']) / 1000:.3f}",
           port["marks"], port["drops"]] for name, port in notable.items())])


def _counts(run: Run, ports: list[Row]) -> Iterator[str]:
    hosts = run.rows("host_totals")
    lost = results.total(ports, "drops") + results.total(hosts, "link_down_drops") + run.cut_frames
    return columns([
        ["Packets sent", results.total(hosts, "packets_sent")],
        ["Frames dropped", lost],
        ["Requests' packets resent", results.total(hosts, "packets_resent")],
        ["ACK timeouts", results.total(hosts, "ack_timeouts")],
        ["Pauses sent", results.total(ports, "pauses_sent")],
        ["ECN marks", results.total(ports, "marks")],
        ["CNPs sent", results.total(hosts, "cnps_sent")],
        ["Storms ended by a NIC's guard", results.total(hosts, "guard_storms")],
        ["Storms ended by a watchdog", results.total(ports, "watchdog_storms")]])


def failures(run: Run) -> list[Row]:
    """Return the flows that failed."""
    return [flow for flow in run.rows("flow_totals") if flow["state"] == "failed"]


def lines(scenario: Scenario, run: Run) -> Iterator[str]:
    """Yield the summary, which the same seed makes the same."""
    yield (f"{spell_time(scenario.duration)} with seed {scenario.seed}. Rates and queues are "
           f"measured from {spell_time(scenario.measure_from)}; the rest counts the whole run.")
    yield ""
    yield from columns([["Flows", "MB", "Gb/s in all", "least", "median", "most", "state"], *(
        _group(name, flows, scenario.measure_from)
        for name, flows in results.groups(run.rows("flow_totals")).items())])
    ports = run.rows("port_totals")
    for part in (_ports(ports), _counts(run, ports)):
        yield ""
        yield from part
    if failed := failures(run):
        yield ""
    for flow in failed[:_FAILURES_SHOWN]:
        yield f"FAILED: {flow['flow']} at {float(flow['end_us']) / 1000:.3f} ms: {flow['failure']}"
    if len(failed) > _FAILURES_SHOWN:
        yield f"FAILED: {len(failed) - _FAILURES_SHOWN} more; see flow_totals.csv"
