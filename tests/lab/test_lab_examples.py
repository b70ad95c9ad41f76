# SPDX-License-Identifier: GPL-2.0-only
"""The example program and the CI job, as Documentation/own-work.rst has a user run them."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from lib import bare_host
from lib.cluster import ROCE_LAB
from lib.lab_user import SECONDS, cases, failures, roce_lab
from roce_lab.host import cache

(WORKFLOWS_TEST,) = re.findall(r"- name: Test\n +run: (.*)",
                               (cache.CHECKOUT / "examples/ci/github.yml").read_text())


@pytest.fixture
def project(tmp_path):
    """A user's project, with the examples where the workflow checks them out."""
    folder = tmp_path / "my project"
    shutil.copytree(cache.CHECKOUT / "examples", folder / "roce_nic/examples",
                    ignore=shutil.ignore_patterns("build"))
    return folder


def job(folder, line, **variables):
    return subprocess.run(["sh", "-c", line], cwd=folder, capture_output=True, text=True,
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


@pytest.fixture
def host():
    with bare_host.made() as host:
        yield host


@pytest.mark.soak
def test_an_export_serves_a_host_that_has_only_python_and_bubblewrap(project, host):
    done = job(project, "roce_nic/examples/ci/job.sh --nodes 1 -- hello", JOB_PACKAGES="hello",
               JOB_ARCHIVE=str(host.home / "lab.tar.gz"))
    assert (done.returncode, done.stdout) == (0, "[node0] Hello, world!\n"), done.stderr
    shutil.copytree(project, host.home, dirs_exist_ok=True,
                    ignore=shutil.ignore_patterns("roce-results"))

    def output(line):
        done = host.run(line)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert "cache import FILE" in host.run("roce-lab run -- true").stderr
    done = host.run(f"JOB_ARCHIVE=lab.tar.gz JOB_PACKAGES=hello {WORKFLOWS_TEST}")
    check_that_it_passed(done, host.home)
    assert "building" not in done.stderr
    assert output("roce-lab exec --package hello -- hello") == "Hello, world!\n"
    assert "QEMU emulator" in output("roce-lab qemu -- -version")
    assert "hca_id:" in output("""
        roce-lab up --nodes 1 --timeout 600; trap 'roce-lab down' EXIT
        roce-lab shell 0 -- ibv_devinfo""")
    assert output("""python3 -c 'if True:
        from roce_lab import Lab
        with Lab("--nodes", 1) as lab: print(lab[0].env("ROCE_NIC"))'""") == "roce_nic\n"
    assert "libibverbs1" in output("roce-lab cache show")

    for words, lacking in [("--package sl", "the packages sl"),
                           ("--kernel debug", "the source of linux")]:
        assert f"lacks {lacking}" in host.run(f"roce-lab run --offline {words} -- true").stderr
    with open(host.root / "usr/share/roce-lab/qemu-device/trace-events", "a") as source:
        source.write("\n")
    assert "lacks the source of qemu" in host.run("roce-lab run --offline -- true").stderr
    output("roce-lab cache clear")
    assert os.listdir(host.home / bare_host.CACHE) == ["locks"]
