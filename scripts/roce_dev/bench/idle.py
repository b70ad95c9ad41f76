# SPDX-License-Identifier: GPL-2.0-only
"""What a lab costs the host while nothing happens in it."""

import os
import time

from . import tables, usage
from .programs import Figures
from .session import TITLES, Session

FABRIC = "lossless"
SECONDS = 3


def _percentages(groups: dict[str, set[int]]) -> Figures:
    before = {title: usage.cpu_seconds(pids) for title, pids in groups.items()}
    started = time.monotonic()
    time.sleep(SECONDS)
    return {title: 100 * (usage.cpu_seconds(pids) - before[title]) / (time.monotonic() - started)
            for title, pids in groups.items()}


def idle(session: Session) -> None:
    """The host's CPU time for an idle lab, on a direct cable and on a fabric."""
    labs = {f"Two {TITLES[nic]} guests": session.plain(nic) for nic in session.nics}
    with session.boot("--fabric", FABRIC) as switched:
        labs[f"Two roce_nic guests on ``{FABRIC}``"] = switched
        groups = {title: session.processes[lab] for title, lab in labs.items()}
        groups["The process that runs these labs"] = {os.getpid()}
        time.sleep(SECONDS)     # for what a boot leaves to finish
        samples = session.interleave({"idle": lambda: _percentages(groups)})["idle"]
    tables.show(["Idle", "Percent of one core"],
                *([title, tables.spread(values)] for title, values in samples.items()))
