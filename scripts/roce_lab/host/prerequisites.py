# SPDX-License-Identifier: GPL-2.0-only
"""The few packages that the host itself needs."""

import os
import shutil
import subprocess

from ..base.report import LabError, say

# Each of these distributions calls the package bubblewrap.
_INSTALLERS = {"apt-get": "install", "dnf": "install", "zypper": "install", "pacman": "-S",
               "apk": "add"}


def _missing() -> list[str]:
    """Return Debian's names. All but bubblewrap are needed only to make the tree."""
    programs = {"bwrap": "bubblewrap", "mmdebstrap": "mmdebstrap"}
    if os.geteuid():
        programs["newuidmap"] = "uidmap"
    return [package for program, package in programs.items() if not shutil.which(program)]


def _advice(packages: list[str]) -> LabError:
    installer = next(filter(shutil.which, _INSTALLERS), "")
    if "bubblewrap" in packages:
        how = (f"as root, run: {installer} {_INSTALLERS[installer]} bubblewrap" if installer else
               "install your distribution's package of that name")
        more = installer == "apt-get" and " ".join(packages[1:])
        return LabError(f"the host lacks bubblewrap; {how}"
                        + (f" {more} (an imported cache needs only the first)" if more else ""))
    how = (f"as root, run: apt-get install {' '.join(packages)}; or run" if installer == "apt-get"
           else "run `roce-lab cache export FILE` on Debian 12 or 13, and then")
    return LabError(f"the cache has no Debian tree, and making one needs {' and '.join(packages)}; "
                    f"{how} `roce-lab cache import FILE`")


def require() -> None:
    """Raise LabError unless the host has what the lab needs to fill its cache."""
    if packages := _missing():
        raise _advice(packages)


def install() -> None:
    """Name what is missing and install it with apt, through sudo for an ordinary user."""
    packages = _missing()
    sudo = ["sudo"] if os.geteuid() else []
    if packages and all(shutil.which(program) for program in [*sudo, "apt-get"]):
        say(f"installing host packages: {' '.join(packages)}")
        apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        # One unreachable third-party source fails the update but need not stop the install.
        subprocess.run([*apt, "update"], stdout=2, check=False)
        subprocess.run([*apt, "install", "--no-install-recommends", *packages], stdout=2,
                       check=False)
    # The cache may have been imported.
    if not shutil.which("bwrap"):
        require()
