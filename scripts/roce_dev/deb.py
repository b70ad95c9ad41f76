# SPDX-License-Identifier: GPL-2.0-only
"""`make deb`: builds the Debian packages from a copy of the checkout, and runs lintian on them."""

import os
import re
import shutil
import time
from datetime import UTC, datetime
from email.utils import format_datetime
from pathlib import Path

from roce_lab.artifacts import sources
from roce_lab.base.report import UsageError
from roce_lab.host import cache, sandbox, trees
from roce_lab.host.processes import scratch_folder
from roce_lab.host.steps import step

from .listing import project_files


def tools() -> Path:
    """Return the tree in which the packages are built."""
    return trees.layer("packaging", ["debhelper", "dh-dkms", "dh-python", "lintian"])


def _changelog() -> str:
    """Return debian/changelog, which is generated so that VERSION alone holds the version."""
    version = cache.version()
    control = (cache.CHECKOUT / "debian/control").read_text()
    (maintainer,) = re.findall(r"^Maintainer: (.*)", control, re.MULTILINE)
    seconds = os.environ.get("SOURCE_DATE_EPOCH") or str(int(time.time()))
    if not re.fullmatch("[0-9]{1,10}", seconds):
        raise UsageError(f"SOURCE_DATE_EPOCH: {seconds!r} is not a number of seconds since 1970")
    return (f"roce-nic ({version}) trixie; urgency=medium\n\n  * Build version {version}.\n\n"
            f" -- {maintainer}  {format_datetime(datetime.fromtimestamp(int(seconds), UTC))}\n")


def build(output: Path) -> list[Path]:
    """Put the packages in a folder and return them, unless lintian has an error or a warning."""
    changelog = _changelog()
    tree = tools()
    env = {"RDMA_CORE": str(sandbox.inside(sources.rdma_core())),
           "DEB_BUILD_OPTIONS": "noautodbgsym"}
    with scratch_folder() as folder:
        source = folder / "roce-nic"
        for name in project_files():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(cache.CHECKOUT / name, source / name)
        (source / "debian/changelog").write_text(changelog)

        def run(title: str, script: str) -> None:
            step(title, sandbox.command(tree, ["sh", "-ec", script], env=env,
                                        cwd=Path("/build/roce-nic"),
                                        binds={Path("/build"): folder}))

        # Of build-essential, the tree lacks only C++.
        run("building the packages", "dpkg-buildpackage -b --no-sign --ignore-builtin-builddeps")
        run("running lintian", "lintian --allow-root --fail-on error,warning ../*.changes")
        output.mkdir(exist_ok=True)
        return [Path(shutil.copy(package, output)) for package in sorted(folder.glob("*.deb"))]


def main(arguments: list[str]) -> int:
    """Leave the packages in build/."""
    if arguments:
        raise UsageError("deb takes no arguments")
    print(*build(cache.CHECKOUT / "build"), sep="\n")
    return 0
