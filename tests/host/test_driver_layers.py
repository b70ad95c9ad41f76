# SPDX-License-Identifier: GPL-2.0-only
"""Which of the driver's folders may include which."""

import os
import re

import pytest

from roce_lab.host import cache

DRIVER = cache.CHECKOUT / "drivers/roce_nic"
# Besides its own headers. The top folder has only main.c.
ALLOWED = {"core": set(), "eth": {"core"}, "rdma": {"core"}, "compat": set(),
           ".": {"core", "eth", "rdma"}}
# The kernel's headers for the two clients.
NOT_FOR_CORE = r"rdma/.*|linux/(netdevice|ethtool)\.h"


def violations(name, text):
    """Return the includes that a file of the driver may not have."""
    own = name.split("/")[0] if "/" in name else "."
    found = []
    for quote, header in re.findall(r'(?m)^\s*#\s*include\s*(["<])(.*?)[">]', text):
        # The driver's top folder is on the include path too.
        beside = os.path.normpath(os.path.join(os.path.dirname(name), header))
        path = beside if quote == '"' and (DRIVER / beside).exists() else header
        if (DRIVER / path).exists():
            if path.split("/")[0] not in {own, *ALLOWED[own]}:
                found.append(header)
        elif own == "core" and re.fullmatch(NOT_FOR_CORE, header):
            found.append(header)
    return found


def test_each_folder_includes_only_what_lies_below_it():
    files = {str(path.relative_to(DRIVER)): path.read_text() for path in DRIVER.rglob("*.[ch]")}
    assert {name.split("/")[0] for name in files if "/" in name} == ALLOWED.keys() - {"."}
    assert not {name: found for name, text in files.items() if (found := violations(name, text))}


@pytest.mark.parametrize("name, header", [
    ("core/pci.c", '"../eth/eth.h"'), ("core/pci.c", "<rdma/rdma.h>"),
    ("core/pci.c", "<rdma/ib_verbs.h>"), ("eth/rx.c", '"../rdma/rdma.h"'),
    ("rdma/qp.c", '"eth/eth.h"'), ("rdma/qp.c", '"../compat/compat.h"'),
    ("compat/compat.h", '"../core/device.h"')])
def test_a_wrong_include_is_found(name, header):
    assert violations(name, f"#include <linux/pci.h>\n#include {header}\n") == [header[1:-1]]
