# SPDX-License-Identifier: GPL-2.0-only
"""The few packages that the host itself needs."""

import os
import shutil
import subprocess

from ..base.report import LabError, say


def _missing() -> list[str]:
    programs = {"bwrap": "bubblewrap", "mmdebstrap": "mmdebstrap"}
    if os.geteuid():
        programs["newuidmap"] = "uidmap"
    return [package for program, package in programs.items() if not shutil.which(program)]


def _advice(packages: list[str]) -> LabError:
    return LabError(f"the host lacks packages; as root, run: apt-get install {' '.join(packages)}")


def require() -> None:
    """Raise LabError unless the host has what the lab needs."""
    if packages := _missing():
        raise _advice(packages)


def install() -> None:
    """Name what is missing and install it, through sudo for an ordinary user."""
    packages = _missing()
    if not packages:
        return
    sudo = ["sudo"] if os.geteuid() else []
    if not all(shutil.which(program) for program in [*sudo, "apt-get"]):
        raise _advice(packages)
    say(f"installing host packages: {' '.join(packages)}")
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    # One unreachable third-party source fails the update but need not stop the install.
    subprocess.run([*apt, "update"], stdout=2, check=False)
    subprocess.run([*apt, "install", "--no-install-recommends", *packages], stdout=2, check=False)
    require()
