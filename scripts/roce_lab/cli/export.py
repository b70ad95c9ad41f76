# SPDX-License-Identifier: GPL-2.0-only
"""`roce-lab cache export`: finds out which parts of the cache a lab needs."""

import dataclasses
from pathlib import Path

from ..artifacts import builds, kernels, qemu, stock_qemu, vfio_user
from ..artifacts.extras import Extras
from ..base.report import say
from ..guests import contents, initramfs, options
from ..host import archive, cache, debugger, trees
from . import toolchain


def _ask_for_all(kernel: str, extras: Extras, tools: bool, served: bool) -> None:
    """The guests' disks are left out: they repeat the trees, and take seconds to make."""
    lab = dataclasses.replace(options.parse(["--nic", ",".join(options.NICS)]), kernel=kernel)
    chosen = kernels.chosen(kernel)
    for nic in lab.nics:
        initramfs.build(chosen, nic)
    contents.build(chosen, lab, (), {})
    chosen.make()   # its compiler, which a changed driver needs
    builds.wire()
    debugger.tree()
    if served:
        vfio_user.server()
        stock_qemu.debian()
    else:
        qemu.binary()
    extras.tree()
    toolchain.prepare(extras, tools)


def export(target: Path, kernel: str, extras: Extras, tools: bool, served: bool) -> int:
    """Build what run, up and exec need with these options, and write it to an archive."""
    # The first pass also asks for what only a build needs, such as QEMU's source.
    _ask_for_all(kernel, extras, tools, served)
    with cache.recording() as needed:
        _ask_for_all(kernel, extras, tools, served)
    say(f"writing {target} (about a minute)")
    archive.write(target, trees.base(), needed)
    say(f"wrote {target.stat().st_size // 10**6} MB")
    return 0
