# SPDX-License-Identifier: GPL-2.0-only
"""An incast: two nodes write to a third through a switch, with stock perftest."""

import statistics

from roce_lab.fabric import live
from roce_lab.guests.cluster import Cluster

from .. import pairs
from . import tables
from .programs import Figures
from .session import Session

SENDERS = (1, 2)
SECONDS = 4
_FIRST_PORT = 18515
_SHARES = [*(f"node{node}" for node in SENDERS), "Together"]
_COUNTERS = {"Drops": "drops", "Pauses": "tx_pauses", "Marks": "ecn_marks"}
_PEAK = "Peak queue (KB)"


def _share(report: str, port_bits: float) -> float:
    """Return perftest's bandwidth, which counts only payload, in percent of the port's."""
    return 100 * pairs.column(report, "BW average[MiB/sec]") * 8 * 2**20 / port_bits


def _once(lab: Cluster) -> Figures:
    assert lab.switches
    fabric = lab.switches.fabric
    lab.switches.clear()
    flags = f"-D {SECONDS} --tclass 104"
    reports = pairs.into_node0(lab, {
        node: pairs.perftest("ib_write_bw", f"{flags} -p {_FIRST_PORT + node}")
        for node in SENDERS})
    shares = [_share(report, fabric.interfaces[0].line.rate / live.time_scale(fabric))
              for report in reports]
    counters = [each.counters for switch in lab.switches.show().switches
                for port in switch.ports for each in port.priorities]
    return {**dict(zip(_SHARES, [*shares, sum(shares)])),
            **{title: sum(each[name] for each in counters) for title, name in _COUNTERS.items()},
            _PEAK: max(each["queue_peak"] for each in counters) / 1000}


def incast(session: Session) -> None:
    """Two senders and one receiver on each preset, or on the given --fabric."""
    rows = [["Median (range)", *_SHARES, *_COUNTERS, _PEAK]]
    for fabric in [session.given.fabric] if session.given.fabric else live.PRESETS:
        with session.boot("--nodes", str(1 + len(SENDERS)), f"--fabric={fabric}") as lab:
            samples = session.interleave({fabric: lambda: _once(lab)})[fabric]
        rows.append([f"``{fabric}``", *(
            f"{statistics.median(values):.0f}"
            + f" ({min(values):.0f}-{max(values):.0f})" * (title in _SHARES)
            for title, values in samples.items())])
    tables.show(*rows)
