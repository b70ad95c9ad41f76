# SPDX-License-Identifier: GPL-2.0-only
"""When the pytest plugin boots a lab and what it reports, tried with clusters that are mocks."""

import os
import re
import subprocess
import sys
import textwrap

import pytest

from lib.cluster import SECONDS
from roce_lab import Lab, LabError, UsageError

MOCKS = """
import contextlib
from unittest import mock
from roce_lab import LabError
from roce_lab.guests import cluster

@contextlib.contextmanager
def boot(options, folder, programs, logs):
    with open("boots", "a") as boots:
        print(options.seed, file=boots)
    if options.iommu:
        logs[0](b"QEMU's last words\\n")
        raise LabError("it did not boot")
    nodes = [mock.Mock(**{"console.text.return_value": "a console"}) for _ in options.nics]
    yield mock.Mock(nodes=nodes, last_troubles=[], explanations=[],
                    **{"troubles.return_value": [], "sync.return_value": []})

cluster.boot = boot
"""


@pytest.fixture
def run(tmp_path):
    def run(tests, *arguments, settings="", conftest=MOCKS):
        (tmp_path / "pytest.ini").write_text(f"[pytest]\n{settings}")
        (tmp_path / "conftest.py").write_text(conftest)
        (tmp_path / "test_a.py").write_text("import pytest\n" + textwrap.dedent(tests))
        (tmp_path / "boots").write_text("")
        output = subprocess.run(
            [sys.executable, "-m", "pytest", "-p", "roce_lab.pytest_plugin", "--strict-markers",
             "-q", "-Werror", *arguments], cwd=tmp_path, capture_output=True, text=True,
            timeout=SECONDS, env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}).stdout
        return (re.sub(r" in [\d.]+s.*", "", output.splitlines()[-1]),
                (tmp_path / "boots").read_text().split(), output)
    return run


def test_a_project_that_has_no_lab_loads_none_of_it(run, tmp_path):
    summary, _, output = run("""
        import sys
        def test_it():
            assert {name for name in sys.modules if name.startswith("roce_lab.")} == {
                "roce_lab.pytest_plugin"}
        def test_fails(): assert 0
    """, conftest="")
    assert summary == "1 failed, 1 passed" and "roce-lab" not in output, output
    assert not (tmp_path / "roce-lab-results").exists()


def test_the_nearest_option_wins_and_each_test_has_its_own_lab(run):
    summary, boots, output = run("""
        pytestmark = pytest.mark.roce_lab("--seed 2 --cpus 2")
        def test_file(roce_lab): assert roce_lab.options.explain and roce_lab.options.jitter
        def test_again(roce_lab): assert roce_lab.options.memory == 300
        @pytest.mark.roce_lab("--seed 3")
        def test_own(roce_lab): assert roce_lab.options.cpus == 2
        @pytest.mark.parametrize("roce_lab", ["--seed 4 --memory 400"], indirect=True)
        def test_each(roce_lab): assert roce_lab.options.memory == 300
    """, "--roce-lab-options=--memory 300", settings="roce_lab_options = --seed 1 --jitter")
    assert (summary, boots) == ("4 passed", ["2", "2", "3", "4"]), output


def test_a_lab_is_reused_only_after_a_pass(run):
    summary, boots, output = run("""
        def test_boots(roce_lab): assert not roce_lab.options.explain
        def test_reuses_and_fails(roce_lab): assert 0
        def test_boots_and_skips(roce_lab): pytest.skip()
        def test_boots_again(roce_lab): pass
        @pytest.mark.roce_lab(reuse=False)
        def test_boots_its_own(roce_lab): pass
        def test_boots_after_that(roce_lab): pass
        @pytest.mark.roce_lab("--seed 2")
        def test_boots_another(roce_lab): pass
    """, settings="roce_lab_reuse = true\nroce_lab_explain = false")
    assert (summary, boots) == ("1 failed, 5 passed, 1 skipped", [*"111112"]), output


def test_a_reused_lab_has_only_this_tests_explanations(run):
    summary, _, output = run("""
        def test_first(roce_lab): roce_lab.cluster.explanations += ["oldest", "old"]
        def test_second(roce_lab):
            assert roce_lab.explanations() == []
            del roce_lab.cluster.explanations[0]
            roce_lab.cluster.explanations += ["new", "newest"]
            assert roce_lab.explanations() == ["new", "newest"]
    """, settings="roce_lab_reuse = true")
    assert summary == "2 passed", output


def test_every_kind_of_failure_keeps_its_logs_until_the_test_runs_again(run, tmp_path):
    summary, boots, output = run("""
        def test_splat(roce_lab): roce_lab.cluster.troubles.return_value = ["a bug"]
        def test_late(roce_lab): roce_lab.cluster.last_troubles = ["a short capture"]
        @pytest.mark.roce_lab("--iommu --seed 2")
        @pytest.mark.parametrize("name", ["../a b", "../a:b"])
        def test_boot(roce_lab, name): pass
        @pytest.mark.roce_lab("--timeout 0.01")
        def test_timeout(roce_lab):
            while roce_lab.running: pass
    """, "--roce-lab-results=kept")
    assert (summary, boots) == ("2 failed, 1 passed, 3 errors", [*"1121"]), output
    for text in ("a bug", "a short capture", "QEMU's last words", "still running after 0.01 s"):
        assert text in output
    assert sorted(path.read_text() for path in tmp_path.glob("kept/*/node1-console.txt")) == [
        "", "", *["a console"] * 3]
    run("def test_splat(roce_lab): pass", "--roce-lab-results=kept")
    assert len(list(tmp_path.glob("kept/*"))) == 4


@pytest.mark.parametrize("mistake, advice", [
    (lambda: Lab("--nodes", 33), "from 1 to 32"),
    (lambda: Lab(folder="/no/such/folder").start(), "not a folder"),
    (lambda: Lab(programs=["/no/such/file"]).start(), "not a file"),
    (lambda: Lab(programs=[__file__, __file__]).start(), "same name")])
def test_a_mistake_is_refused_before_the_boot(mistake, advice):
    with pytest.raises(UsageError, match=advice):
        mistake()


def test_a_lab_that_has_not_booted_says_so():
    with pytest.raises(LabError, match="not running"):
        Lab()[0].run("true")
