# SPDX-License-Identifier: GPL-2.0-only
"""`make fuzz`: runs the model's libFuzzer targets, one at a time."""

import argparse
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from roce_lab.base.report import LabError, UsageError, say
from roce_lab.host import cache, sandbox

from . import llvm
from .commands import capture

# Each target, and the folders of hw_model whose lines count for it.
TARGETS = {"frames": ("nic", "wire", "dcb"), "commands": ("nic", "host", "wire", "dcb"),
           "requests": ("nic", "wire", "dcb"), "snapshot": ("nic", "wire", "dcb"),
           "vf": ("nic", "wire", "dcb"),
           "switch": ("switch",), "relay": ("switch", "fabric", "live")}
_LIMITS = ("-max_len=32768", "-timeout=60", "-rss_limit_mb=2048", "-malloc_limit_mb=256")
_ENVIRONMENT = {"UBSAN_OPTIONS": "print_stacktrace=1"}
_REPORT_LINES = 60


@dataclass(frozen=True)
class Result:
    """One run of a target that found nothing."""

    seeds: int
    executions: int
    new_inputs: int
    cpu_seconds: int
    lines: llvm.Lines


def _program(target: str) -> Path:
    return llvm.make("fuzz-targets", llvm.MODEL / "fuzz") / f"fuzz_{target}"


def _counts(target: str, path: PurePath) -> bool:
    saves = target in ("snapshot", "relay")
    return path.parts[0] in TARGETS[target] and (saves or "snapshot" not in path.name)


def _execute(program: Path, arguments: Sequence[str | Path], env: dict[str, str]) -> str:
    # Addresses reach the fuzzer through comparisons, so only fixed ones let a seed repeat.
    line = llvm.command(["setarch", "-R", sandbox.inside(program), *arguments],
                        {**_ENVIRONMENT, **env})
    done = capture(line, merged=True)
    if done.returncode:
        report = [line for line in done.stdout.splitlines()
                  if not re.match(r"#\d+\t|\tNEW_FUNC|0x|Base64|INFO: ", line) and len(line) < 300]
        raise LabError("\n".join([f"{program.name} failed:", *report[:_REPORT_LINES]]))
    return done.stdout


def run(target: str, options: Sequence[str], saved_corpus: Path | None = None) -> Result:
    """Fuzz from the target's seeds and any saved inputs. A finding raises LabError."""
    findings = cache.root() / "fuzz-findings"
    findings.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="fuzz-", dir=cache.root()) as name:
        scratch = Path(name)
        # A copy, since the counts fit only this build, and another may replace it meanwhile.
        program = Path(shutil.copy(_program(target), scratch))
        seeds, finding = scratch / "seeds", scratch / "finding"
        corpus = saved_corpus or scratch / "corpus"
        seeds.mkdir()
        corpus.mkdir(parents=True, exist_ok=True)
        _execute(program, [], {"ROCE_FUZZ_SEEDS": str(sandbox.inside(seeds)),
                               "LLVM_PROFILE_FILE": "/dev/null"})
        try:
            output = _execute(program, [
                *_LIMITS, "-reload=0", "-print_final_stats=1", "-print_funcs=0", *options,
                f"-exact_artifact_path={sandbox.inside(finding)}", sandbox.inside(corpus),
                sandbox.inside(seeds)], llvm.Profile.environment(scratch))
        except LabError as error:
            if not finding.exists():
                raise
            path = finding.replace(findings / f"{target}-{cache.digest([finding.read_bytes()])}")
            again = shlex.join(["scripts/roce-dev", "fuzz", target, "--replay", str(path)])
            raise LabError(f"{error}\nto run that input again: {again}") from None
        stats = dict(re.findall(r"^stat::(\w+): +(\d+)$", output, re.MULTILINE))
        counted = [lines for path, lines in llvm.Profile(scratch, [program]).lines().items()
                   if _counts(target, path)]
        return Result(len(list(seeds.iterdir())), int(stats["number_of_executed_units"]),
                      int(stats["new_units_added"]), int(stats["cpu_seconds"]),
                      sum(counted, llvm.Lines()))


def _replay(target: str, path: Path) -> int:
    if not path.is_file():
        raise UsageError(f"there is no file {path}")
    inner = Path("/run/input")
    return subprocess.run(llvm.command(
        [sandbox.inside(_program(target)), *_LIMITS, inner],
        {**_ENVIRONMENT, "ROCE_TRACE": "1", "LLVM_PROFILE_FILE": "/dev/null"},
        {inner: path.resolve()}), stdin=subprocess.DEVNULL, check=False).returncode


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="roce-dev fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET",
                        help=f"{', '.join(TARGETS)} (default: all)")
    parser.add_argument("--seconds", type=int, default=60, help="for each target (default: 60)")
    parser.add_argument("--replay", type=Path, metavar="FILE",
                        help="run one target on one input, with the model's traces")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.targets if name not in TARGETS]:
        parser.error(f"there is no target {unknown[0]!r}; choose from {', '.join(TARGETS)}")
    if not 0 < options.seconds < 2**31:
        parser.error(f"--seconds must be from 1 to {2**31 - 1}")
    if options.replay and len(options.targets) != 1:
        parser.error("--replay needs one target")
    return options


def main(arguments: list[str]) -> int:
    """Run the named targets, or all of them. Each goes on from what its earlier runs kept."""
    options = _parse(arguments)
    if options.replay:
        return _replay(options.targets[0], options.replay)
    failed = False
    for target in options.targets or TARGETS:
        _program(target)
        say(f"fuzzing {target} for {options.seconds} s")
        try:
            result = run(target, [f"-max_total_time={options.seconds}"],
                         cache.root() / "fuzz-corpus" / target)
            print(f"fuzz: {target}: no fault in {result.executions} runs and "
                  f"{result.cpu_seconds} s of CPU; lines run: {result.lines}", flush=True)
        except LabError as finding:
            print(f"{finding}\nfuzz: {target}: FAILED", flush=True)
            failed = True
    return int(failed)
