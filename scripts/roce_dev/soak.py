# SPDX-License-Identifier: GPL-2.0-only
"""`make soak`: thousands of the property test's seeds, then the pytest cases marked soak."""

import argparse
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from roce_lab.artifacts import builds
from roce_lab.base.report import say
from roce_lab.host import sandbox, trees

from . import suite
from .commands import capture

SEEDS = range(3000)
_BATCH = 100
_BATCH_SECONDS = 1800


def _seed_range(text: str) -> range:
    match = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", text)
    seeds = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not seeds:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not N or FIRST-LAST, with numbers of up to 9 digits")
    return seeds


def _run_batch(program: Path, seeds: range, trace: bool) -> list[int]:
    """Return the seeds that failed, having shown why."""
    env = {"ROCE_SEEDS": f"{seeds[0]}-{seeds[-1]}", "UBSAN_OPTIONS": "print_stacktrace=1"}
    if trace:
        env |= {"ROCE_TRACE": "1", "CMOCKA_TEST_ABORT": "1", "ASAN_OPTIONS": "handle_abort=1"}
    done = capture(
        sandbox.command(trees.base(), ["timeout", str(_BATCH_SECONDS), sandbox.inside(program)],
                        env=env), merged=True)
    passed = set(map(int, re.findall(r"(?m)^\[ +OK \] \w+: (\d+)$", done.stdout)))
    failed = [seed for seed in seeds if seed not in passed]
    if not failed and done.returncode:
        failed = list(seeds)    # a leak, which shows only at the end
    if len(failed) > 1:
        # A crash also ends the seeds that follow it.
        alone = [seed for seed in failed if _run_batch(program, range(seed, seed + 1), trace)]
        if alone:
            return alone
    if failed or trace:
        print(re.sub(r"(?m)^\[ *(RUN|OK|=+|PASSED) *\].*\n", "", done.stdout), end="", flush=True)
    return failed


def _run_seeds(seeds: range, trace: bool) -> bool:
    program, = (path for path in builds.model_tests() if path.name == "test_property")
    say(f"running the property test's seeds {seeds[0]} to {seeds[-1]}")
    started = time.monotonic()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        try:
            failed = [seed for batch in pool.map(
                lambda at: _run_batch(program, seeds[at:at + _BATCH], trace),
                range(0, len(seeds), _BATCH)) for seed in batch]
        finally:
            pool.shutdown(cancel_futures=True)
    if failed:
        say(f"failed seeds: {' '.join(map(str, failed))}")
        say(f"to trace one: make soak SOAK='--seeds {failed[0]} --trace'")
    say(f"the seeds took {time.monotonic() - started:.0f} s")
    print(f"seeds: {len(seeds) - len(failed)} passed, {len(failed)} failed", flush=True)
    return not failed


def main(arguments: list[str]) -> int:
    """Run both parts, or the one that the arguments are for."""
    parser = argparse.ArgumentParser(
        prog="roce-dev soak", description=__doc__, allow_abbrev=False,
        epilog="Any other arguments go to pytest, and leave out the seeds unless --seeds is given.")
    parser.add_argument("--seeds", type=_seed_range, metavar="FIRST[-LAST]",
                        help=f"run only these seeds (default: 0-{SEEDS[-1]})")
    parser.add_argument("--trace", action="store_true",
                        help="with --seeds, show the model's traces and the stack of a failure")
    options, for_pytest = parser.parse_known_args(arguments)
    if options.trace and not options.seeds:
        parser.error("--trace needs --seeds")
    if (options.seeds or not for_pytest) and not _run_seeds(options.seeds or SEEDS, options.trace):
        return 1
    if options.seeds and not for_pytest:
        return 0
    # Collecting the model's cases would run them all, and none is marked.
    return suite.main(["-m", "soak", "--ignore=tests/model/test_model.py", *for_pytest])
