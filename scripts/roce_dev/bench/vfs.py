# SPDX-License-Identifier: GPL-2.0-only
"""A virtual function against its PF."""

import dataclasses
import functools

from .. import pairs
from . import perftest, tables
from .session import Session

# Prints perftest's flags for the VF. Without arp_ignore, the PF would answer for its address.
_ENABLE = """
    echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore
    cd /sys/class/net/$ROCE_NETDEV/device
    echo 1 >sriov_numvfs
    netdev=$(ls virtfn0/net) device=$(ls virtfn0/infiniband)
    ip link set $netdev mtu $ROCE_MTU up
    ip address add 198.51.100.$((ROCE_NODE + 1))/24 dev $netdev
    until index=$(ibv_devinfo -v -d $device | sed -n 's/.*GID\\[ *\\(.*\\)\\].*ffff:198.*v2/\\1/p')
        [ "$index" ]; do sleep 0.05; done
    echo -d $device -x $index"""


def vfs(session: Session) -> None:
    """perftest between two VFs, against the same between their PFs."""
    measures = [perftest.WRITE_LATENCY, *perftest.BANDWIDTHS, perftest.WRITE_RATE]
    with session.boot("--vfs", "1") as lab:
        # Both nodes have come the same way, and so have the same names.
        vf, = {pairs.on_node(lab, node, _ENABLE).strip() for node in (0, 1)}
        samples = session.interleave({
            each.test.name(name): functools.partial(
                dataclasses.replace(each.test, device=device).run, session, lab)
            for each in measures for name, device in (("PF", pairs.DEVICE), ("VF", vf))})
    tables.show(["Median (range)", "PF", "VF", "VF against PF"], *(
        [each.title, *(tables.spread(each.of(samples, name)) for name in ("PF", "VF")),
         tables.times(each.advantage(samples, "VF", "PF"))] for each in measures))
