# SPDX-License-Identifier: GPL-2.0-only
"""Draws the tables in the current folder. This runs in the tree that has matplotlib."""

import io
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure  # type: ignore[import-not-found]
from PIL import Image, PngImagePlugin  # type: ignore[import-not-found]

from . import results

MOST_FLOWS = 8      # lines in a panel
MOST_PORTS = 5
_HERE = Path()
_COLOURS = 64

Series = dict[float, float]     # by the time at which each sample ends, in microseconds


@dataclass
class Panel:
    """One of the charts, which share the time axis."""

    label: str
    spiky: bool = False     # may have a logarithmic scale
    lines: dict[str, Series] = field(default_factory=lambda: defaultdict(dict))
    # With these, each line is the top of a band.
    floors: dict[str, Series] = field(default_factory=lambda: defaultdict(dict))


def _flow_panels() -> list[Panel]:
    totals = list(results.rows(_HERE, "flow_totals"))
    sums, spread = Panel("Goodput, Gb/s"), Panel("Slowest to fastest\nflow, Gb/s")
    groups = results.groups(totals)
    shown = sorted(groups, key=lambda name: -results.total(groups[name], "bytes"))[:MOST_FLOWS]
    labels = {name: f"{name} ({len(groups[name])} flows)" if groups[name][1:] else name
              for name in shown}
    for row in results.rows(_HERE, "flows"):
        time, rate = float(row["time_us"]), float(row["gbps"])
        if len(totals) <= MOST_FLOWS:
            sums.lines[row["flow"]][time] = rate
        elif name := labels.get(results.group_of(row)):
            sums.lines[name][time] = sums.lines[name].get(time, 0) + rate
            spread.lines[name][time] = max(spread.lines[name].get(time, rate), rate)
            spread.floors[name][time] = min(spread.floors[name].get(time, rate), rate)
    return [sums, spread] if spread.lines else [sums]


def _port_panels(times: set[float]) -> list[Panel]:
    # A column, its panel, and its value given the length of a sample in microseconds.
    kinds: list[tuple[str, Panel, Callable[[float, float], float]]] = [
        ("queue_peak", Panel("Peak queue, KB", spiky=True), lambda value, _: value / 1000),
        ("paused_us", Panel("Paused,\n% of time"), lambda us, span: min(100, 100 * us / span)),
        ("marks", Panel("ECN marks\nper ms"), lambda value, span: 1000 * value / span),
        ("drops", Panel("Drops per ms"), lambda value, span: 1000 * value / span),
    ]
    totals = list(results.rows(_HERE, "port_totals"))
    shown = {column: {*map(results.port_name, results.highest(totals, column, MOST_PORTS))}
             for column, _, _ in kinds}
    drop_names = results.drop_names(results.rows(_HERE, "drops"))
    previous = latest = 0.0
    for row in results.rows(_HERE, "ports"):
        time, name = float(row["time_us"]), results.port_name(row)
        if time != latest:
            # The rows begin with the first sample in which any port was used.
            previous = latest or max((each for each in times if each < time), default=0)
            latest = time
            times.add(time)
        for column, panel, convert in kinds:
            if name in shown[column]:
                label = drop_names[name] if column == "drops" else name
                panel.lines[label][time] = convert(float(row[column]), time - previous)
    return [panel for column, panel, _ in kinds if panel.lines or column != "drops"]


def _draw(axes: Any, panel: Panel, times: list[float]) -> None:
    milliseconds = [time / 1000 for time in times]
    for name, series in panel.lines.items():
        values = [series.get(time, 0) for time in times]
        if panel.floors:
            axes.fill_between(milliseconds, [panel.floors[name].get(time, 0) for time in times],
                              values, alpha=0.5, label=name)
        else:
            axes.plot(milliseconds, values, linewidth=1, label=name)
    axes.set_ylabel(panel.label, fontsize=9)
    if panel.spiky and panel.lines:
        tops = sorted(max(series.get(time, 0) for series in panel.lines.values()) for time in times)
        if tops[-1] > 5 * tops[len(tops) * 9 // 10] > 0:
            axes.set_yscale("symlog", linthresh=10, linscale=0.3)
            axes.yaxis.set_major_formatter("{x:.0f}")
    axes.set_ylim(bottom=0, top=None if panel.lines else 1)
    axes.grid(color="0.9")
    axes.set_axisbelow(True)
    if panel.lines:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False)
    else:
        axes.set_yticks([0])
        axes.text(0.5, 0.5, "none", transform=axes.transAxes, ha="center", va="center", color="0.4")


def save(figure: Any, output: str, licence: str) -> None:
    """Write a figure as a PNG file."""
    # A palette makes the file a third of the size.
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    notes = PngImagePlugin.PngInfo()
    if licence:
        notes.add_text("Copyright", licence)
    Image.open(picture).convert("RGB").quantize(_COLOURS, Image.Quantize.FASTOCTREE).save(
        output, pnginfo=notes, optimize=True)


def main(output: str, title: str, licence: str) -> None:
    """Write the picture."""
    panels = _flow_panels()
    times = {time for series in panels[0].lines.values() for time in series}
    panels += _port_panels(times)
    heights = [3 if panel.lines else 1.5 for panel in panels]
    figure = Figure(figsize=(9.5, 0.8 + 0.5 * sum(heights)), dpi=90, layout="constrained")
    figure.suptitle(title, parse_math=False)
    charts = figure.subplots(len(panels), sharex=True, height_ratios=heights)
    for axes, panel in zip(charts, panels):
        _draw(axes, panel, sorted(times))
    charts[-1].set_xlim(0, max(times, default=1) / 1000)
    charts[-1].set_xlabel("Time, ms")
    save(figure, output, licence)


if __name__ == "__main__":
    main(*sys.argv[1:])
