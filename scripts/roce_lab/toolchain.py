# SPDX-License-Identifier: GPL-2.0-only
"""`roce-lab exec`: a command in the guests' tree, at host speed."""

import os
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from . import cache, extras, kernels, sandbox, sources, trees


def enter(argv: Sequence[str], tools: bool, sets: Sequence[str] = ()) -> NoReturn:
    """Replace this process with the command."""
    if sets:
        tree = extras.tree(sets, trees.TOOL_PACKAGES if tools else ())
    else:
        tree = trees.tools() if tools else trees.base()
    here = Path.cwd()
    shared = (Path("/tmp"), cache.CHECKOUT, here)
    env = {"KDIR": str(kernels.stock().headers),
           "RDMA_CORE": str(sandbox.inside(sources.rdma_core())),
           "TERM": os.environ.get("TERM", "dumb")}
    line = sandbox.command(tree, argv, cwd=sandbox.mount_point(here), env=env,
                           binds={sandbox.mount_point(folder): folder for folder in shared})
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)   # Python ignores it, and that is inherited
    os.execvp(line[0], line)
