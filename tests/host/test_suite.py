# SPDX-License-Identifier: GPL-2.0-only
"""How `make test` selects, schedules and counts tests, tried on samples that boot nothing."""

import os
import re
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from xml.etree import ElementTree

import pytest

from lib.cluster import SECONDS
from roce_lab.host import cache
from runner import parts

PRELUDE = f"""import os, time, warnings, pytest
from pathlib import Path
def wait_for(name):
    deadline = time.monotonic() + {SECONDS}
    while not Path(name).exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)
@pytest.fixture
def busy(request):
    mark = Path(request.node.name + ".busy")
    mark.write_text(str(os.getpid()))
    yield
    mark.unlink()
"""


@pytest.fixture
def start(tmp_path):
    def start(*arguments, **files):
        for name in ("conftest.py", "pyproject.toml"):
            shutil.copy(cache.CHECKOUT / name, tmp_path)
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(PRELUDE + textwrap.dedent(text))
        return subprocess.Popen(
            [sys.executable, "-m", "pytest", "--jobs=2", *arguments, "."], cwd=tmp_path, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, process_group=0,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path),
                 "ROCE_LAB_CACHE": str(tmp_path / "cache")})
    return start


def test_groups_run_side_by_side_unless_marked_alone(start):
    meet = "def test_{0}(busy): Path('{0}').touch(); wait_for('{1}'); time.sleep(0.2)"
    run = start(test_a=meet.format("a", "b"), test_b=meet.format("b", "a"), **{
        f"test_{name}": f"""
            @pytest.mark.alone
            def test_{name}(busy):
                time.sleep(0.2)
                assert len(list(Path().glob("*.busy"))) == 1
        """ for name in "cd"})
    output = run.communicate(timeout=SECONDS)[0]
    assert (run.returncode, output.splitlines()[-1]) == (0, "4 passed, 0 failed"), output


def test_a_part_without_guests_takes_the_idle_time_of_a_group_that_is_alone(start, tmp_path):
    (tmp_path / "sim").mkdir()
    meet = "def test_{0}(): Path('{0}').touch(); wait_for('{1}'); assert {2}"
    run = start(**{
        "test_a": "@pytest.mark.alone\n" + meet.format("a", "b", "os.getsid(0) != os.getpid()"),
        "sim/test_b": meet.format("b", "a", "(os.getsid(0), os.nice(0)) == (os.getpid(), 19)")})
    output = run.communicate(timeout=2 * SECONDS)[0]
    assert (run.returncode, output.splitlines()[-1]) == (0, "2 passed, 0 failed"), output


def test_every_way_to_fail_is_counted_and_shown(start, tmp_path):
    run = start("--junitxml=report.xml", "--without-guests", test_a="""
        @pytest.fixture
        def spoils(): yield; raise OSError("in the teardown")
        def test_passes(): warnings.warn("take care")
        def test_asserts(): print("some context"); assert [1, 2] == [1, 3]
        def test_skips(): pytest.skip()
        def test_ends_badly(spoils): pass
        def test_boots(lab): pass
    """, test_b="""
        def test_dies(): os._exit(0)
        def test_never_runs(): pass
    """, test_c="import nothing_of_the_kind")
    output = run.communicate(timeout=SECONDS)[0]
    assert (run.returncode, output.splitlines()[-1]) == (1, "1 passed, 7 failed"), output
    for text in ("take care", "some context", "At index 1 diff", "in the teardown", "ended early",
                 "needs a guest"):
        assert text in output
    assert output.index("failed: test_a.py::test_asserts") < output.index("test_a.py: 4 tests in")
    assert ElementTree.parse(tmp_path / "report.xml").find(".//*[@name='test_dies']/failure").text


ENDLESS = "def test_{0}(busy): Path('{0}').touch(); wait_for('never')"


def test_the_first_failure_can_end_every_group(start, tmp_path):
    run = start("-x", test_a=ENDLESS.format("a"), test_b="def test_b(): wait_for('a'); assert 0")
    output = run.communicate(timeout=SECONDS / 2)[0]
    assert (run.returncode, output.splitlines()[-1]) == (1, "0 passed, 1 failed, 1 not run"), output
    assert not list(tmp_path.glob("*.busy"))


@pytest.mark.parametrize("send, number", [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)],
                         ids=["ctrl-c", "killed"])
def test_workers_clean_up_and_end_with_the_run(start, tmp_path, send, number):
    run = start(test_a=ENDLESS.format("a"), test_b=ENDLESS.format("b"))
    while not ((tmp_path / "a").exists() and (tmp_path / "b").exists()):
        assert run.poll() is None
        time.sleep(0.02)
    send(run.pid, number)
    # The output ends only when every worker has.
    assert "Traceback" not in run.communicate(timeout=SECONDS / 2)[0]
    assert run.returncode and not list(tmp_path.glob("*.busy"))


def test_a_name_selects_the_files_of_its_part():
    assert parts.expand(["model", "tests/sim/test_sim.py::x"], parts.PARTS) == [
        str(parts.FOLDER / "model"), "tests/sim/test_sim.py::x"]
    assert parts.expand(["tests"], parts.PARTS) == ["tests"]
    assert parts.expand(["tests"], parts.WITHOUT_GUESTS) == [
        str(parts.FOLDER / name)
        for name in ("fuzz", "host", "interface", "model", "qemu", "sim")]
    with pytest.raises(pytest.UsageError, match="no part 'modle'; choose from applications, bench"):
        parts.expand(["modle"], parts.PARTS)
    with pytest.raises(pytest.UsageError, match="'verbs' needs guests"):
        parts.expand(["verbs"], parts.WITHOUT_GUESTS)


def test_a_part_is_not_taken_for_the_checkouts_folder_of_that_name():
    assert (cache.CHECKOUT / "bench").is_dir()
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "bench", "--jobs", "1", "--collect-only", "-q"],
        cwd=cache.CHECKOUT, capture_output=True, text=True, timeout=SECONDS)
    assert done.returncode == 0, done.stdout + done.stderr
    assert set(re.findall(r"(?m)^(\S+)/\w+\.py::", done.stdout)) == {"tests/bench"}


def test_every_test_is_in_a_part_and_no_other_module_is():
    modules = [path.relative_to(parts.FOLDER) for path in parts.FOLDER.rglob("*.py")]
    assert [path for path in modules
            if path.name.startswith("test_") != (str(path.parent) in parts.PARTS)] == []


def test_the_manual_lists_the_parts():
    page = (cache.CHECKOUT / "Documentation/developing.rst").read_text()
    table = page[page.index("Part  "):].partition("\n\n")[0]
    assert sorted(re.findall(r"(?m)^``(\w+)``", table)) == list(parts.PARTS)
