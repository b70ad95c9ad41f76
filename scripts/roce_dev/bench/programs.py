# SPDX-License-Identifier: GPL-2.0-only
"""Builds and runs the programs of the bench folder."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from roce_lab.artifacts import checkout, sources
from roce_lab.base.report import LabError
from roce_lab.host import sandbox, trees
from roce_lab.host.steps import JOBS, step

from ..commands import capture

_WORK = Path("/run/bench")

Figures = dict[str, float]


def _built(target: str, borrowed: Sequence[str]) -> Path:
    def build(folder: Path) -> None:
        step(f"building the benchmark's {target} programs", sandbox.command(trees.base(), [
            "make", "-s", JOBS, "-C", sandbox.SOURCE / "bench", target,
            f"O={sandbox.inside(folder / 'objects')}",
            f"RDMA_CORE={sandbox.inside(sources.rdma_core())}"]))

    inputs = ["bench", "tests/programs/common", *borrowed]
    return checkout.built(f"bench-{target}", inputs, build) / "objects"


def timed(name: str) -> Path:
    """Return the guests' program, or one that measures a floor."""
    return _built("timed", ["hw_model/cable", "hw_model/util", "hw_model/wire"]) / name


def counted(name: str) -> Path:
    """Return a program that drives the model or the provider on the host."""
    return _built("counted", ["hw_model", "include", "providers/roce_nic"]) / name


def figures(output: str) -> Figures:
    """Return what one of the programs has reported."""
    found = re.findall(r"(?m)^([a-z_]+) (-?\d[\d.e+-]*)$", output)
    if not found:
        raise LabError(f"the benchmark's program printed no figure:\n{output}")
    return {name: float(value) for name, value in found}


def in_tree(tree: Path, argv: Sequence[str | Path], folder: Path | None = None,
            env: Mapping[str, str] | None = None) -> str:
    """Run a command on the host, in a folder that it may write, and return its output."""
    line = sandbox.command(tree, argv, env=env, cwd=_WORK if folder else Path("/"),
                           binds={_WORK: folder} if folder else None)
    done = capture(line)
    if done.returncode:
        raise LabError(f"`{' '.join(map(str, argv))}` failed:\n{done.stderr.strip()}")
    return done.stdout


def on_host(program: Path, *arguments: str) -> Figures:
    """Run a program in the tree that built it."""
    return figures(in_tree(trees.base(), [sandbox.inside(program), *arguments]))
