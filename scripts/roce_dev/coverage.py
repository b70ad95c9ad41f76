# SPDX-License-Identifier: GPL-2.0-only
"""`make coverage`: how many of the model's lines its unit tests run."""

import argparse
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

from roce_lab.base.report import LabError, UsageError, say
from roce_lab.host import cache, sandbox

from . import llvm, suite
from .commands import capture

# Warnings are for gcc and the checkers to find.
_BUILD = ("CC=clang", "SANITIZE=-O1 -w -fprofile-instr-generate -fcoverage-mapping", "tests")


def _run(program: Path, counts: Path) -> None:
    env, binds = llvm.Profile.environment(counts), {}
    if vectors := suite.vectors():
        env["ROCE_VECTORS"] = "/run/vectors"
        binds[Path(env["ROCE_VECTORS"])] = vectors
    done = capture(llvm.command([sandbox.inside(program)], env, binds))
    if done.returncode:
        raise LabError(f"{done.stderr[-4000:]}{program.name} failed, so its lines do not count")


def _show_missed(profile: llvm.Profile, name: Path) -> None:
    text = (cache.CHECKOUT / "hw_model" / name).read_text().splitlines()
    for number in profile.missed(name):
        print(f"hw_model/{name}:{number}: {text[number - 1].strip()}")


def main(arguments: list[str]) -> int:
    """Report each folder, or each file below the given paths with the lines that it missed."""
    parser = argparse.ArgumentParser(prog="roce-dev coverage", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH",
                        help="a file or folder of hw_model, such as nic: list its missed lines")
    paths = [Path(*path.parts[path.parts[:1] == ("hw_model",):])
             for path in parser.parse_args(arguments).paths]
    if missing := [path for path in paths if not (cache.CHECKOUT / "hw_model" / path).exists()]:
        raise UsageError(f"there is no {missing[0]} in hw_model")

    built = llvm.make("model-tests-for-coverage", llvm.MODEL, _BUILD)
    programs = [path for path in sorted(built.glob("tests/test_*")) if not path.suffix]
    say(f"running {len(programs)} test programs")
    with tempfile.TemporaryDirectory(prefix="coverage-", dir=cache.root()) as counts:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(lambda program: _run(program, Path(counts)), programs))
        profile = llvm.Profile(Path(counts), programs)
        files = {name: lines for name, lines in sorted(profile.lines().items())
                 if name.parts[0] != "tests" and lines.total}
        for name, lines in files.items():
            if any(name.is_relative_to(path) for path in paths):
                print(f"hw_model/{name}: {lines}")
                if lines.run < lines.total:
                    _show_missed(profile, name)
    for folder, names in groupby(files, lambda name: name.parts[0]):
        print(f"{folder:11}{sum(map(files.__getitem__, names), llvm.Lines())}")
    print(f"{'all':11}{sum(files.values(), llvm.Lines())}")
    sources = (path.relative_to(cache.CHECKOUT / "hw_model")
               for path in sorted(cache.CHECKOUT.glob("hw_model/**/*.c")))
    if absent := [str(name) for name in sources
                  if name.parts[0] not in ("tests", "fuzz") and name not in files]:
        print(f"not counted, since no test program has code from them: {' '.join(absent)}")
    return 0
