"""Each measure against its baseline, as a bar."""

import math
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from penstream.tools.bench import Comparison

BETTER, WORSE = "#2a7ab0", "#c9702a"


def save_plot(path: Path, comparisons: Sequence[Comparison]) -> None:
    shown = [each for each in reversed(comparisons) if 0 < each.ratio < math.inf]
    figure = Figure((10, 1 + 0.25 * len(shown)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        [f"{each.name} / {each.baseline_name}" for each in shown],
        [each.ratio - 1 for each in shown],
        left=1,
        color=[BETTER if each.ratio >= 1 else WORSE for each in shown],
    )
    axes.bar_label(bars, [f"{each.ratio:.2g}×" for each in shown], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="times better than the baseline")
    axes.margins(x=0.15, y=0.01)
    figure.savefig(path)
