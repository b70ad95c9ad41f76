# SPDX-License-Identifier: GPL-2.0-only
"""Unpacks and runs rdma-core's Python tests, where python3-pyverbs is installed.

    suite.py unpack FOLDER                  prints the name of every case
    suite.py run FOLDER --dev DEV --gid N   prints a line of JSON for each case

Further arguments to `run` are the names of test files, such as test_mr, to run alone.
"""

import compileall
import gc
import gzip
import importlib
import json
import os
import signal
import sys
import time
import unittest
from pathlib import Path

INSTALLED = Path("/usr/share/doc/rdma-core/tests")
OTHER_HARDWARE = ("test_cuda", "test_efa", "test_mlx5")
CASE_SECONDS = 600      # a limit on a hang


def unpack(folder):
    """Copy the suite as it is, less Debian's compression, and compile it to spare the guest."""
    package = folder / "tests"
    package.mkdir(parents=True, exist_ok=True)
    for source in INSTALLED.glob("*.py*"):
        if not source.name.startswith(OTHER_HARDWARE):
            data = source.read_bytes()
            (package / source.name.removesuffix(".gz")).write_bytes(
                gzip.decompress(data) if source.suffix == ".gz" else data)
    compileall.compile_dir(package, quiet=1)


def load(folder, arguments):
    """Return the cases of each file, by its name. The suite's own parser gets the arguments."""
    sys.path[:0] = [str(folder), str(folder / "tests")]
    sys.argv[1:] = arguments
    importlib.import_module("args_parser").parser.parse_args()
    names = sys.argv[1:] or sorted(path.stem for path in folder.glob("tests/test_*.py"))
    loader = unittest.TestLoader()
    modules = {name: importlib.import_module(f"tests.{name}") for name in names}
    return {name: [case for group in loader.loadTestsFromModule(module) for case in group]
            for name, module in modules.items()}


def name_of(case):
    return case.id().removeprefix("tests.")


def verdict(result):
    if problems := result.errors + result.failures + result.expectedFailures:
        return "failed", "\n".join(trace for _, trace in problems)
    if result.skipped:
        return "skipped", result.skipped[0][1]
    return "passed" if result.wasSuccessful() and result.testsRun == 1 else "failed", ""


def run_file(cases, report):
    # Collecting a cycle, pyverbs may close a context first, and then use it to free the rest.
    gc.disable()
    while cases:
        # As in unittest's own runner, a case and its objects go once it has run.
        case, result, start = cases.pop(0), unittest.TestResult(), time.monotonic()
        print(f"== {name_of(case)}", flush=True)
        signal.alarm(CASE_SECONDS)
        unittest.TestSuite([case]).run(result)
        outcome, detail = verdict(result)
        print(json.dumps({"case": name_of(case), "outcome": outcome, "detail": detail,
                          "seconds": round(time.monotonic() - start, 2)}), file=report, flush=True)


def run(files):
    """Give each file a process, since pyverbs can crash on what another file left behind.

    They are forked, because an emulated CPU takes seconds to import the suite.
    """
    report = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for name, cases in files.items():
        if child := os.fork():
            if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
                print(f"{name} ended with status {status}", flush=True)
        else:
            run_file(cases, report)
            os._exit(0)


def main(command, folder, *arguments):
    if command == "unpack":
        unpack(Path(folder))
        print(*(name_of(case) for cases in load(Path(folder), []).values() for case in cases),
              sep="\n")
    elif command == "run":
        run(load(Path(folder), arguments))
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
