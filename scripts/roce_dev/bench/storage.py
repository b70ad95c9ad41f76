# SPDX-License-Identifier: GPL-2.0-only
"""NVMe over Fabrics, set up by the manual's recipe."""

import contextlib
import functools
import json

from roce_lab.base.report import LabError
from roce_lab.guests.cluster import Cluster

from .. import manual, pairs
from . import tables
from .programs import Figures
from .session import TITLES, Session

DEPTH = 32
_LOCAL = "The target's own disk"
_FIO = ("fio --output-format json --thread --direct 1 --ioengine libaio --rw randread --bs 4k "
        "--time_based --ramp_time 200ms --runtime 1 --lat_percentiles 1 --filename %s "
        f"--name one --iodepth 1 --name deep --stonewall --iodepth {DEPTH}")
_COLUMNS = {"latency": "Latency, one at a time (us)", "reads": f"Reads a second, {DEPTH} at a time"}


def read_report(report: str) -> Figures:
    """Return the median latency of fio's first job, and the rate of its second."""
    try:
        one, deep = (job["read"] for job in json.loads(report[report.index("{"):])["jobs"])
        return {"latency": one["lat_ns"]["percentile"]["50.000000"] / 1000, "reads": deep["iops"]}
    except (ValueError, KeyError):
        raise LabError(f"fio's report lacks a figure:\n{report}") from None


def _read(lab: Cluster, node: int, disk: str) -> Figures:
    return read_report(pairs.on_node(lab, node, _FIO % disk))


def storage(session: Session) -> None:
    """Random reads of 4 KiB through NVMe over Fabrics, on roce_nic and on Soft-RoCE."""
    recipes = manual.blocks("applications")
    with contextlib.ExitStack() as stack:
        trials = {}
        for nic in session.nics:
            lab = stack.enter_context(session.boot("--nic", nic, "--with", "storage"))
            pairs.on_node(lab, 0, recipes["nvme-target"])
            pairs.on_node(lab, 1, recipes["nvme-connect"])
            trials[TITLES[nic]] = functools.partial(_read, lab, 1, "/dev/nvme0n1")
        trials[_LOCAL] = functools.partial(_read, lab, 0, "/dev/loop0")
        samples = session.interleave(trials)
    tables.show(["4 KiB reads", *_COLUMNS.values()], *(
        [title, *(tables.spread(found[figure]) for figure in _COLUMNS)]
        for title, found in samples.items()))
