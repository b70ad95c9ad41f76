# SPDX-License-Identifier: GPL-2.0-only
"""The example program and the CI job, as Documentation/own-work.rst has a user run them."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from lib.cluster import ROCE_LAB
from lib.lab_user import SECONDS, cases, failures, roce_lab
from roce_lab.host import cache

NOBODY = 65534
(WORKFLOWS_TEST,) = re.findall(r"- name: Test\n +run: (.*)",
                               (cache.CHECKOUT / "examples/ci/github.yml").read_text())


@pytest.fixture
def project(tmp_path):
    """A user's project, with the examples where the workflow checks them out."""
    folder = tmp_path / "my project"
    shutil.copytree(cache.CHECKOUT / "examples", folder / "roce_nic/examples",
                    ignore=shutil.ignore_patterns("build"))
    return folder


def job(folder, line, before=(), **variables):
    return subprocess.run([*before, "sh", "-c", line], cwd=folder, capture_output=True, text=True,
                          timeout=SECONDS, env={**os.environ, "ROCE_LAB": ROCE_LAB, **variables})


def check_that_it_passed(done, folder):
    assert done.returncode == 0, done.stderr
    assert os.listdir(folder / "roce-results") == ["junit.xml"]
    assert not failures(folder / "roce-results/junit.xml")
    assert "250 round trips" in cases(folder / "roce-results/junit.xml")["node1"]["system-out"]


def test_the_workflow_builds_and_runs_the_example(project):
    check_that_it_passed(job(project, WORKFLOWS_TEST), project)


def test_a_job_has_its_packages_and_keeps_the_capture_of_a_failure(project):
    script = "hello; ping -c 1 -w 1 -b 192.0.2.255 -p c0ffee >/dev/null; exit 3"
    done = job(project, "roce_nic/examples/ci/job.sh --nodes 1 -- sh -c "
               + shlex.quote(script), JOB_PACKAGES="hello")
    assert done.returncode == 3, done.stderr
    report = project / "roce-results/junit.xml"
    assert failures(report) == {"node0": "node0's command ended with status 3"}
    assert cases(report)["node0"]["system-out"] == "Hello, world!\n"
    assert bytes.fromhex("c0ffee" * 4) in (project / "roce-results/capture.pcap").read_bytes()
    assert roce_lab("exec", "--package", "hello", "--", "hello").stdout == "Hello, world!\n"


@pytest.mark.soak
def test_a_job_runs_from_an_export_with_no_network(project):
    exported = project / "lab.tar.gz"
    variables = {"JOB_ARCHIVE": str(exported), "JOB_PACKAGES": "hello"}
    check_that_it_passed(job(project, WORKFLOWS_TEST, **variables), project)

    elsewhere = project / "roce_nic"
    shutil.rmtree(elsewhere)
    shutil.copytree(cache.CHECKOUT, elsewhere, ignore=shutil.ignore_patterns(".git", "build"))
    variables.update(ROCE_LAB=str(elsewhere / "scripts/roce-lab"),
                     ROCE_LAB_CACHE=str(project.parent / "another: cache"))
    # An ordinary user, in a network namespace that has only a loopback device, which is down.
    cut_off = ["unshare", "--net", f"--map-user={NOBODY}", f"--map-group={NOBODY}"]

    def lab(line):
        return job(project, f'"$ROCE_LAB" {line}', cut_off, **variables)

    try:
        done = job(project, WORKFLOWS_TEST, cut_off, **variables)
        check_that_it_passed(done, project)
        assert "building" not in done.stderr
        assert lab("exec --offline --package hello -- hello").stdout == "Hello, world!\n"
        assert "QEMU emulator" in lab("qemu --offline -- -version").stdout
        assert "lacks the packages sl" in lab("run --offline --package sl -- true").stderr
        assert "lacks the source of linux" in lab("run --offline --kernel debug -- true").stderr
        with open(elsewhere / "qemu-device/trace-events", "a") as source:
            source.write("\n")
        assert "lacks the source of qemu" in lab("run --offline -- true").stderr
    finally:
        exported.unlink()
        assert lab("cache clear").returncode == 0
    assert os.listdir(variables["ROCE_LAB_CACHE"]) == ["locks"]
