# SPDX-License-Identifier: GPL-2.0-only
"""Carries the link's state over a direct netdev, which unlike a cable carries only frames."""

import itertools
import threading
from collections.abc import Sequence

from .faults import Slot
from .node import Node
from .wiring import Port


class Carrier:
    """The ends of the links that have no switch between them."""

    def __init__(self, links: Sequence[Sequence[tuple[Node, Port, Slot]]]) -> None:
        self._directions = [pair for link in links for pair in itertools.permutations(link, 2)]
        self._lock = threading.Lock()   # keeps changes to the links in order
        for (_, _, near), (_, _, far) in self._directions:
            near.face(far)

    def signal(self, arrived: Node | None = None) -> None:
        """Tell each netdev of its other end. A new QEMU knows nothing of what was said before."""
        with self._lock:
            for (near, port, near_slot), (far, _, far_slot) in self._directions:
                if not (near.agent.alive and port.netdev and far.boots):
                    continue
                if far is arrived or not far.agent.alive:
                    near_slot.set_link(far.agent.alive)
                if far.running:
                    far_slot.signal_far_end()
