# SPDX-License-Identifier: GPL-2.0-only
"""A short pass of each fuzz target from a fixed seed, and the commands for the long runs."""

import subprocess

import pytest

from roce_dev import fuzz
from roce_lab.host import cache

RUNS = 1500
# Each of its inputs builds, saves and loads three switches.
RELAY_RUNS = 250
# The share of its folders' lines that a target must reach, or its seeds have gone stale.
REACH = {"frames": 0.6, "commands": 0.8, "requests": 0.5, "snapshot": 0.6, "switch": 0.8,
         "relay": 0.6, "vf": 0.55}


def roce_dev(*arguments):
    return subprocess.run([cache.SCRIPTS / "roce-dev", *arguments], stdin=subprocess.DEVNULL,
                          capture_output=True, text=True)


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_short_pass_finds_no_fault(target):
    runs = RELAY_RUNS if target == "relay" else RUNS
    result = fuzz.run(target, ["-seed=1", f"-runs={runs}"])
    assert result.seeds < runs / 2 and result.executions >= runs and result.new_inputs
    assert result.lines.run >= REACH[target] * result.lines.total


def test_one_input_can_be_replayed(tmp_path):
    plan = b"switch s 0"
    (tmp_path / "an input").write_bytes(bytes([0, 0, len(plan), 0]) + plan)
    done = roce_dev("fuzz", "switch", "--replay", tmp_path / "an input")
    assert done.returncode == 0 and done.stdout.startswith("line 1: "), done.stderr


def test_a_seed_of_the_property_test_can_be_run_alone():
    done = roce_dev("soak", "--seeds", "4000", "--trace")
    assert done.returncode == 0, done.stdout[-4000:]
    assert "the peer has no receive" in done.stdout
    assert done.stdout.endswith("seeds: 1 passed, 0 failed\n")


@pytest.mark.parametrize("arguments, complaint", [
    (["fuzz", "frame"], "choose from frames, commands"),
    (["fuzz", "--seconds", "0"], "--seconds must be from 1"),
    (["fuzz", "--replay", "x"], "needs one target"),
    (["fuzz", "switch", "--replay", "/no/such/file"], "there is no file"),
    (["soak", "--seeds", "9-3"], "is not N or FIRST-LAST"),
    (["soak", "--trace"], "needs --seeds"),
    (["coverage", "nic/none.c"], "there is no nic/none.c"),
])
def test_mistakes_are_refused(arguments, complaint):
    done = roce_dev(*arguments)
    assert done.returncode == 2 and complaint in done.stderr
