# SPDX-License-Identifier: GPL-2.0-only
"""The module builds against the headers that Debian 12, 13 and their backports serve."""

import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from roce_lab.artifacts import builds, kernels
from roce_lab.host import cache


def sample(releases):
    """Every standard kernel, and each other flavour of the first release in each series."""
    seen = set()
    for release in sorted(releases, key=lambda name: [*map(int, re.findall(r"\d+", name))]):
        series, flavour = re.fullmatch(r"(\d+\.\d+)\..*?\d(-[a-z]+)?-amd64", release).groups()
        if not flavour or (series, flavour) not in seen:
            seen.add((series, flavour))
            yield release


def complaints(kernel):
    with tempfile.TemporaryDirectory(dir=cache.root()) as folder:
        done = subprocess.run(builds.kbuild(kernel, Path(folder), ["-k"]), text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if done.returncode or not Path(folder, "roce_nic.ko").exists():
            return done.stdout
    return "\n".join(re.findall(r"(?im)^.*\bwarning:.*$", done.stdout))


@pytest.mark.soak
def test_the_module_builds_against_all_served_headers():
    served = kernels.served()
    found = {release: complaints(served[release]) for release in sample(served)}
    print("built against", *found)
    assert {release.split(".")[1] for release in found} >= {"1", "12"}
    assert not any(found.values()), "\n".join(f"{name}: {text}" for name, text in found.items())
