# SPDX-License-Identifier: GPL-2.0-only
"""A lab for which the host has no room is refused before it starts."""

import os
import re
import shutil

import pytest

from lib.lab_user import roce_lab
from roce_lab.base.report import LabError
from roce_lab.guests import capacity, options
from roce_lab.host import cgroups, memory

MEMINFO = ("MemTotal:  8388608 kB\nMemFree:  1024 kB\nMemAvailable:  4194304 kB\n"
           "SwapTotal:  1048576 kB\nSwapFree:  524288 kB\n")


def host_with(groups, limits, root):
    files = {"proc/meminfo": MEMINFO, **({"proc/self/cgroup": groups} if groups else {}),
             **{f"sys/fs/cgroup/{name}": f"{limit}\n" for name, limit in limits.items()}}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.parametrize("groups, limits, total, free", [
    (None, {}, 9216, 4608),
    ("0::/a/b\n", {"a/b/memory.max": "max", "a/memory.max": 6 << 30}, 6144, 4608),
    ("0::/\n", {"memory.max": 1 << 30}, 1024, 1024),
    ("4:cpu,memory:/docker/1\n0::/\n", {"memory/memory.limit_in_bytes": 2 << 30}, 2048, 2048),
    ("4:memory:/a\n", {"memory/a/memory.limit_in_bytes": 2**63 - 4096}, 9216, 4608),
], ids=["no-cgroups", "a-parent", "a-container", "version-1", "no-limit"])
def test_swap_and_cgroups_count(groups, limits, total, free, tmp_path):
    assert memory.of_host(host_with(groups, limits, tmp_path)) == memory.Memory(total, free)


@pytest.mark.parametrize("groups, limits, cpus", [
    (None, {}, 64),
    ("0::/a/b\n", {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 2.5),
    ("4:cpu,cpuacct:/\n", {"cpu/cpu.cfs_quota_us": 50000, "cpu/cpu.cfs_period_us": 100000}, 0.5),
    ("4:cpu:/\n", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 64),
], ids=["no-cgroups", "a-parent", "version-1", "no-limit"])
def test_a_quota_limits_the_cpus_that_a_lab_may_poll_on(groups, limits, cpus, tmp_path,
                                                        monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    assert cgroups.usable_cpus(host_with(groups, limits, tmp_path)) == cpus


@pytest.mark.parametrize("nodes, size", [(8, 1024), (9, 512), (32, 512)])
def test_many_nodes_are_smaller_by_default(nodes, size):
    assert options.parse(["--nodes", str(nodes)]).memory == size


def test_the_size_that_a_refusal_advises_is_the_largest_that_fits(capfd):
    def check(size):
        capacity.require_memory(options.parse(["--nodes", "8", "--memory", str(size)]),
                                memory.Memory(8000, 8000))

    with pytest.raises(LabError, match="but the host has 8000M") as refusal:
        check(2048)
    advised = int(re.search(r"give --memory (\d+)M", str(refusal.value))[1])
    check(advised)
    assert not capfd.readouterr().err
    check(advised + 64)
    assert "can grow to" in capfd.readouterr().err


def test_the_default_lab_starts_in_a_container_of_2_gib(capfd):
    capacity.require_memory(options.parse([]), memory.Memory(2048, 2048), saved=True)
    assert "host has 2048M; a saved lab keeps its size" in capfd.readouterr().err


@pytest.mark.parametrize("host, complaint", [
    (memory.Memory(4000, 4000), r"room for \d+ nodes with --memory 256M"),
    (memory.Memory(64000, 1000), "only 1000M free")])
def test_too_many_nodes_are_refused(host, complaint):
    with pytest.raises(LabError, match=complaint):
        capacity.require_memory(options.parse(["--nodes", "32"]), host)


def test_run_refuses_before_it_builds_anything(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCE_LAB_CACHE", str(tmp_path))
    done = roce_lab("run", "--offline", "--memory", "9000000G", "--", "true")
    assert done.returncode == 1 and "but the host has" in done.stderr


def test_cables_must_fit_in_their_folder(tmp_path):
    capacity.require_space(tmp_path, 1)
    with pytest.raises(LabError, match="--shm-size"):
        capacity.require_space(tmp_path, shutil.disk_usage(tmp_path).total >> 20)
