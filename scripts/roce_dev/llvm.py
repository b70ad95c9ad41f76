# SPDX-License-Identifier: GPL-2.0-only
"""Builds the model with clang, and counts the lines that its programs have run."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from roce_lab.artifacts import checkout
from roce_lab.base.report import LabError
from roce_lab.host import sandbox, trees
from roce_lab.host.steps import JOBS, step

from .commands import capture

MODEL = sandbox.SOURCE / "hw_model"


@dataclass(frozen=True)
class Lines:
    """How many lines of code there are, and how many of them ran."""

    run: int = 0
    total: int = 0

    def __add__(self, other: "Lines") -> "Lines":
        return Lines(self.run + other.run, self.total + other.total)

    def __str__(self) -> str:
        return f"{100 * self.run / self.total:.1f}% ({self.run} of {self.total})"


def command(argv: Sequence[str | Path], env: Mapping[str, str] | None = None,
            binds: Mapping[Path, Path] | None = None) -> list[str]:
    """Return a host command that runs argv where clang, its runtimes and LLVM's tools are."""
    tree = trees.layer("clang", ["clang", "libclang-rt-dev", "llvm"])
    return sandbox.command(tree, argv, env=env, binds=binds)


def make(name: str, folder: Path, arguments: Sequence[str] = ()) -> Path:
    """Run make in a folder of the model, and return where its output is."""
    def build(product: Path) -> None:
        step(f"building the {name.replace('-', ' ')}", command([
            "make", "-sk", JOBS, "-C", folder, f"O={sandbox.inside(product / 'objects')}",
            *arguments]))

    return checkout.built(name, ["hw_model", "include"], build) / "objects"


def _output(argv: Sequence[str | Path]) -> str:
    done = capture(command(argv))
    if done.returncode:
        raise LabError(f"{argv[0]} failed: {done.stderr.strip()}")
    return done.stdout


class Profile:
    """What programs that were built for coverage have left in a folder of the cache."""

    def __init__(self, folder: Path, programs: Sequence[Path]) -> None:
        merged = sandbox.inside(folder / "merged.profdata")
        _output(["llvm-profdata", "merge", "-o", merged,
                 *map(sandbox.inside, folder.glob("*.profraw"))])
        self._arguments = [f"-instr-profile={merged}",
                           *(f"-object={sandbox.inside(program)}" for program in programs)]

    @staticmethod
    def environment(folder: Path) -> dict[str, str]:
        """Return what makes a program add its counts to the folder."""
        return {"LLVM_PROFILE_FILE": f"{sandbox.inside(folder)}/%m.profraw"}

    def lines(self) -> dict[Path, Lines]:
        """Return the count for each of the model's files, by its path in hw_model."""
        report = json.loads(_output(["llvm-cov", "export", "-summary-only", *self._arguments]))
        return {Path(file["filename"]).relative_to(MODEL):
                Lines(file["summary"]["lines"]["covered"], file["summary"]["lines"]["count"])
                for file in report["data"][0]["files"]
                if Path(file["filename"]).is_relative_to(MODEL)}

    def missed(self, name: Path) -> list[int]:
        """Return the numbers of a file's lines that never ran."""
        report = _output(["llvm-cov", "export", "-format=lcov", *self._arguments,
                          "-sources", MODEL / name])
        return [int(line[3:-2]) for line in report.splitlines()
                if line.startswith("DA:") and line.endswith(",0")]
