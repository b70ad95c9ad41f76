# SPDX-License-Identifier: GPL-2.0-only
"""Draws figures by message size. This runs in the tree that has matplotlib."""

import json
import statistics
import sys

from matplotlib.figure import Figure  # type: ignore[import-not-found]

from roce_lab.sim.plot import save

_LICENCE = "SPDX-License-Identifier: GPL-2.0-only"


def draw(output: str, ticks: dict[str, int],
         panels: dict[str, dict[str, list[list[float]]]]) -> None:
    """Write a chart for each panel: its lines' medians, in the band of their ranges."""
    sizes = list(ticks.values())
    figure = Figure(figsize=(9.5, 3.8), dpi=90, layout="constrained")
    for axes, (title, lines) in zip(figure.subplots(1, len(panels)), panels.items()):
        for name, runs in lines.items():
            axes.loglog(sizes, [*map(statistics.median, runs)], marker="o", label=name)
            axes.fill_between(sizes, [*map(min, runs)], [*map(max, runs)], alpha=0.25)
        axes.set(xlabel="RDMA WRITE of", ylabel=title)
        axes.set_xticks(sizes, list(ticks))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.grid(color="0.9")
        axes.legend(frameon=False)
    save(figure, output, _LICENCE)


if __name__ == "__main__":
    draw(sys.argv[1], *map(json.loads, sys.argv[2:]))
