# SPDX-License-Identifier: GPL-2.0-only
"""Finds the cases of the test programs, and runs those that take two nodes."""

import re
from pathlib import Path

from lib.network import gid_index

PROGRAMS = Path(__file__).parents[1] / "programs"
TCP_PORT = 18601


def cases_in(*patterns):
    """Return the names of the cases in the sources that match."""
    names = [name for pattern in patterns for source in sorted(PROGRAMS.glob(pattern))
             for name in re.findall(r"^(?:PEER_)?CASE\((\w+)\)", source.read_text(), re.MULTILINE)]
    assert names, patterns
    return names


NEEDS_LOSS = "uc_loses_only_whole_messages"
CASES = [name for name in cases_in("peers/*.c") if name != NEEDS_LOSS]
BEYOND_SOFT_ROCE = [
    *cases_in("peers/xrc.c"),
    # It checks a request against a window's region, but not against the window.
    "a_window_ends_at_its_edges",
    # Its ICRC of a FLUSH takes in the transport headers twice, so it agrees only with itself.
    "flush_completes_after_the_writes_before_it", "flush_needs_the_right",
]


def run_on_both(lab, commands):
    """Run two programs that find each other by ROCE_SERVER."""
    server = lab[0].start(commands[0])
    lab[0].wait_for_tcp(TCP_PORT)
    processes = [server, lab[1].start(f"ROCE_SERVER={lab[0].address} {commands[1]}")]
    statuses = [process.wait(check=False).status for process in processes]
    assert statuses == [0, 0], "\n".join(map(str, processes))


def run_case(lab, case, version=None):
    """Run a case of roce-peers, with the IPv4 GIDs of a RoCE version if one is given."""
    run_on_both(lab, [
        f"ROCE_GID={gid_index(node, node.address, version) if version else '$ROCE_GID'} "
        f"roce-peers {case}" for node in lab.nodes])
