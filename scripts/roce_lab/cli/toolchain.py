# SPDX-License-Identifier: GPL-2.0-only
"""`roce-lab exec`: a command in the guests' tree, at host speed."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ..artifacts import kernels, sources
from ..artifacts.extras import Extras
from ..base.lifetime import replace_process
from ..host import cache, sandbox


def prepare(extras: Extras, tools: bool) -> tuple[Path, dict[str, str]]:
    """Return the command's tree and environment."""
    return extras.tree(tools), {"KDIR": str(kernels.stock().headers),
                                "RDMA_CORE": str(sandbox.inside(sources.rdma_core())),
                                "TERM": os.environ.get("TERM", "dumb")}


def enter(argv: Sequence[str], extras: Extras, tools: bool) -> NoReturn:
    """Replace this process with the command."""
    tree, env = prepare(extras, tools)
    here = Path.cwd()
    shared = (Path("/tmp"), cache.CHECKOUT, here)
    replace_process(sandbox.command(
        tree, argv, cwd=sandbox.mount_point(here), env=env,
        binds={sandbox.mount_point(folder): folder for folder in shared},
        flags=["--unshare-pid", "--sync-fd", str(cache.hold_across_exec())]))
