# SPDX-License-Identifier: GPL-2.0-only
"""What the project links into QEMU cannot clash with QEMU's own names."""

import json
import subprocess
from pathlib import Path

from roce_lab.artifacts import qemu
from roce_lab.host import sandbox, trees

PREFIXES = ("rnic_", "roce_nic_")


def test_every_global_symbol_has_the_prefix():
    with qemu.current_build() as build:
        objects = [entry["output"]
                   for entry in json.loads((build / "compile_commands.json").read_text())
                   if Path(entry["output"]).is_relative_to("hw/net/roce-nic")]
        # gcc-nm, since these objects hold only the code for link-time optimisation.
        symbols = subprocess.run(
            sandbox.command(trees.base(), ["gcc-nm", "--extern-only", "--defined-only",
                                           "--format=just-symbols", *objects],
                            cwd=sandbox.inside(build)),
            capture_output=True, text=True, check=True).stdout.split()
    assert {"roce_nic_run", "rnic_fault_inject", "rnic_cable_open"} <= set(symbols)
    assert [name for name in symbols if not name.startswith(PREFIXES)] == []
