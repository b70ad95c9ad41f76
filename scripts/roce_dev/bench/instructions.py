# SPDX-License-Identifier: GPL-2.0-only
"""Instructions in the provider and the model, which repeat exactly on a busy host."""

import contextlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from roce_lab.base.report import LabError, say
from roce_lab.host import processes, sandbox, trees

from . import programs, tables
from .session import Session

PATH_MTU = 4096
# Functions of bench/provider/calls.c, and how many requests or completions a call handles.
CALLS = [
    ("``ibv_post_send``, a WRITE", "post_write", 1),
    ("``ibv_post_send``, 8 B inline", "post_inline", 1),
    ("``ibv_post_send``, each in a list of 16", "post_list", 16),
    ("``ibv_wr_start`` to ``ibv_wr_complete``, a WRITE", "post_builder", 1),
    ("``ibv_post_recv``", "post_receive", 1),
    ("``ibv_poll_cq``, empty", "poll_empty", 1),
    ("``ibv_poll_cq``, a send's completion", "poll_send", 1),
    ("``ibv_poll_cq``, a receive's completion", "poll_receive", 1),
    ("``ibv_poll_cq``, each of 16", "poll_list", 16),
]
STAGES = {"request": "Send the request", "response": "Receive and answer",
          "completion": "Receive the answer"}
# Counting is on inside count_*(), and each of these reverses that.
_MODEL_TOGGLES = ["host_*", "sim_qp_post_send", "rnic_doorbell_write"]


def cost_of_callees(profile: str) -> Counter[str]:
    """Return the instructions that ran below each function, from an uncompressed profile."""
    costs: Counter[str] = Counter()
    caller = ""
    lines = iter(profile.splitlines())
    for line in lines:
        if line.startswith("fn="):
            caller = line.removeprefix("fn=")
        elif line.startswith("calls="):
            _position, *cost = next(lines).split()
            costs[caller] += int(cost[0]) if cost else 0
    return costs


def _count(folder: Path, program: str, arguments: Sequence[str], functions: Sequence[str],
           toggles: Sequence[str] = ()) -> list[float]:
    """Return the instructions below one call of each function."""
    name = "-".join([program, *arguments]) + ".callgrind"
    say(f"counting for {name}")
    repeats = programs.figures(programs.in_tree(trees.layer("valgrind", ["valgrind"]), [
        "valgrind", "--quiet", "--tool=callgrind", f"--callgrind-out-file={name}",
        "--compress-strings=no", *(f"--toggle-collect={each}" for each in ["count_*", *toggles]),
        sandbox.inside(programs.counted(program)), *arguments], folder))["repeats"]
    costs = cost_of_callees((folder / name).read_text())
    if missing := [each for each in functions if not costs[f"count_{each}"]]:
        raise LabError(f"callgrind counted nothing below count_{missing[0]} in {program}")
    return [costs[f"count_{each}"] / repeats for each in functions]


def instructions(session: Session) -> None:
    """Instructions for each post and poll in the provider, and each packet in the model."""
    with contextlib.ExitStack() as stack:
        folder = session.output or stack.enter_context(processes.scratch_folder())
        counts = _count(folder, "provider-calls", [], [function for _, function, _ in CALLS])
        tables.show(["Provider", "Instructions"], *(
            [title, f"{count / share:.0f}"] for (title, _, share), count in zip(CALLS, counts)))

        rows = [["Model, per packet of data", *STAGES.values(), "Total"]]
        for size in (8, PATH_MTU, 16 * PATH_MTU):
            for verb in ("write", "send", "read"):
                counts = _count(folder, "model-packets", [verb, str(size)], list(STAGES),
                                _MODEL_TOGGLES)
                packets = max(1, size // PATH_MTU)
                rows.append([f"{verb.upper()}, {tables.size(size)}",
                             *(f"{count / packets:.0f}" for count in [*counts, sum(counts)])])
        tables.show(*rows)
