# SPDX-License-Identifier: GPL-2.0-only
"""The model's cmocka programs, run under ASan and UBSan, with a test for each of their cases."""

import functools
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from roce_lab.artifacts import builds
from roce_lab.host import sandbox, trees

SECONDS = 900
LONGEST = "test_property"
# These have no NIC, reload it by themselves, or count its allocations.
NOT_RELOADED = ("test_bypass", "test_cable", "test_fabric", "test_impair", "test_live",
                "test_no_memory", "test_polling", "test_property", "test_sim", "test_snapshot",
                "test_switch", "test_tap", "test_vectors", "test_wire")
# These test only the verbs, which a virtual function has as the PF does.
ON_A_VF = tuple(f"test_{name}" for name in """
    atomics completions device_memory disorder doorbells drain events keys masked on_demand options
    protection qp_state rc_ srq tags uc ud windows xrc""".split())
VECTORS = Path("/run/vectors")


@functools.cache
def run(program, mode=None):
    """Return a program's exit status and its output, in the Test Anything Protocol."""
    env = {"CMOCKA_MESSAGE_OUTPUT": "TAP", "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1"}
    if mode:
        env[mode] = "1"
    binds = {}
    if vectors := os.environ.get("ROCE_VECTORS"):
        binds[VECTORS] = Path(vectors).resolve()
        env["ROCE_VECTORS"] = str(VECTORS)
    line = sandbox.command(trees.base(), ["timeout", str(SECONDS), sandbox.inside(program)],
                           env=env, binds=binds)
    done = subprocess.run(line, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace")
    return done.returncode, done.stdout


def cases(program):
    """Return each case's name, verdict, and the comments that follow it."""
    found = re.findall(r"^(ok|not ok) \d+ (- |# SKIP )(.*)\n((?:(?!ok |not ok ).*\n)*)",
                       run(program)[1], re.MULTILINE)
    return [(name, verdict if mark == "- " else "skipped", comments)
            for verdict, mark, name, comments in found]


def pytest_generate_tests(metafunc):
    # cmocka cannot list its cases, so the programs run during collection.
    programs = builds.model_tests()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(run, sorted(programs, key=lambda program: program.name != LONGEST)))
    if "nic_program" in metafunc.fixturenames:
        chosen = [program for program in programs if not program.name.startswith(NOT_RELOADED)]
        metafunc.parametrize("nic_program", chosen, ids=[program.name for program in chosen])
    elif "verbs_program" in metafunc.fixturenames:
        chosen = [program for program in programs if program.name.startswith(ON_A_VF)]
        metafunc.parametrize("verbs_program", chosen, ids=[program.name for program in chosen])
    elif "program" in metafunc.fixturenames:
        metafunc.parametrize("program", programs, ids=[program.name for program in programs])
    else:
        named = [(f"{program.name}:{name}", (verdict, comments))
                 for program in programs for name, verdict, comments in cases(program)]
        metafunc.parametrize("case", [case for _, case in named], ids=[name for name, _ in named])


def test_program_runs_every_case_and_ends_cleanly(program):
    status, output = run(program)
    assert status == 0, output[-6000:]
    planned = sum(map(int, re.findall(r"^1\.\.(\d+)$", output, re.MULTILINE)))
    assert len(cases(program)) == planned > 0


def test_no_case_notices_that_the_nic_is_saved_and_loaded(nic_program):
    status, output = run(nic_program, "ROCE_RELOAD")
    assert status == 0, output[-6000:]


def test_no_case_notices_that_it_runs_on_a_vf(verbs_program):
    status, output = run(verbs_program, "ROCE_VF")
    assert status == 0, output[-6000:]


def test_case(case):
    verdict, comments = case
    assert verdict == "ok", comments
