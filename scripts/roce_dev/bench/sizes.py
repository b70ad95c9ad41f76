# SPDX-License-Identifier: GPL-2.0-only
"""WRITE's latency and bandwidth by the size of the message."""

import json

from roce_lab.base.report import say
from roce_lab.sim import engine

from . import perftest, tables
from .session import TITLES, Session

SIZES = (16, 256, 4096, 65536, 1 << 20)
PLOT = "sizes.png"
_MIB = 1 << 20


def _latency(size: int) -> perftest.Test:
    return perftest.Test("ib_write_lat", size, min(5000, 256 * _MIB // size),
                         min(200, 4 * _MIB // size))


def _bandwidth(size: int) -> perftest.Test:
    return perftest.Test("ib_write_bw", size, min(50000, 1024 * _MIB // size),
                         min(1500, 12 * _MIB // size))


def sizes(session: Session) -> None:
    """Latency and bandwidth by message size, on roce_nic and on Soft-RoCE; --output plots them."""
    kinds = {"Latency (us)": (_latency, "typical"), "Bandwidth (MiB/s)": (_bandwidth, "bandwidth")}
    labs = {nic: session.plain(nic) for nic in session.nics}
    samples = session.interleave(perftest.trials(
        session, [test(size) for test, _ in kinds.values() for size in SIZES], labs))
    panels = {title: {TITLES[nic]: [samples[test(size).name(nic)][figure] for size in SIZES]
                      for nic in labs} for title, (test, figure) in kinds.items()}

    for title, lines in panels.items():
        tables.show([title, *lines], *([tables.size(size), *map(tables.spread, runs)]
                                       for size, *runs in zip(SIZES, *lines.values())))
    if session.output:
        ticks = {tables.size(size): size for size in SIZES}
        engine.draw(session.output, f"{__package__}.plot",
                    [PLOT, json.dumps(ticks), json.dumps(panels)])
        say(f"wrote {session.output / PLOT}")
