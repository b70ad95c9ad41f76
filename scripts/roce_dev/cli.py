# SPDX-License-Identifier: GPL-2.0-only
"""The command line of roce-dev."""

import os
import shlex

from roce_lab.base.lifetime import guarded
from roce_lab.base.report import UsageError
from roce_lab.host import prerequisites

from . import bench, coverage, deb, demo, figures, fuzz, interface, lint, sim_bench, soak, suite

# Each target, and the make variable that holds its arguments.
_TARGETS = {
    "demo": (demo.main, "DEMO"),
    "test": (suite.main, "TESTS"),
    "check": (suite.check, "TESTS"),
    "soak": (soak.main, "SOAK"),
    "fuzz": (fuzz.main, "FUZZ"),
    "coverage": (coverage.main, "COVERAGE"),
    "lint": (lint.main, "CHECKS"),
    "pin": (interface.main, "PIN"),
    "bench": (bench.main, "BENCH"),
    "sim-bench": (sim_bench.main, "BENCH"),
    "figures": (figures.main, "FIGURES"),
    "deb": (deb.main, ""),
}


def _dispatch(argv: list[str]) -> int:
    if not argv or argv[0] not in _TARGETS:
        raise UsageError(f"usage: roce-dev {'|'.join(_TARGETS)} [ARGUMENT...]")
    action, variable = _TARGETS[argv[0]]
    try:
        arguments = argv[1:] or shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise UsageError(f"{variable}: {error}") from None
    prerequisites.install()
    return action(arguments)


def main(argv: list[str]) -> int:
    """Run one target."""
    return guarded(lambda: _dispatch(argv))
