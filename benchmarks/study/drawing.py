"""What the figures have in common: panels, curves, and the labels that say where they came from."""

# Debian's matplotlib has no type annotations.
# mypy: disable-error-code="import"

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from runs import Row, Value, by, estimate, group

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7")
# Curves often coincide, so each has a marker that shows through the others.
MARKERS = ("o", "s", "^", "x")

# Text stays text, which keeps the files small, and the same data gives the same bytes.
matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "study", "font.size": 9})


class Axis(NamedTuple):
    label: str
    value: Value
    log_base: int | None = None


class Sheet:
    """A row of panels under one title."""

    def __init__(self, title: str, rows: list[Row], panels: int) -> None:
        first = rows[0]
        if first["platform"] == "simulated":
            where, source = "SIMULATED", "a virtual core for each thread, default costs"
        else:
            where = "REAL CORES"
            source = f"{first['cores']} cores of {first['machine']}; {first['compiler']}"
        repeats = len(by("repeat", rows))
        self.figure = Figure(figsize=(9.6, 3.6), layout="constrained")
        self.figure.suptitle(f"{where}: {title}", fontweight="bold")
        self.figure.supxlabel(
            f"Means of {repeats} runs, with 95% confidence intervals; {source}", fontsize=7
        )
        self.panels: list[Any] = list(self.figure.subplots(1, panels, squeeze=False)[0])
        for panel in self.panels:
            panel.spines[["top", "right"]].set_visible(False)

    def save(self, path: Path) -> None:
        self.figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def curves(panel: Any, title: str, series: dict[str, list[Row]], x: Axis, y: Axis) -> None:
    for index, (name, rows) in enumerate(series.items()):
        points = {at: estimate(repeats, y.value) for at, repeats in group(rows, x.value).items()}
        means, margins = zip(*points.values())
        panel.errorbar(
            list(points),
            means,
            margins,
            label=name,
            color=COLOURS[index],
            marker=MARKERS[index],
            markerfacecolor="none",
            markersize=5,
            linewidth=1.2,
            capsize=2,
        )
    for axis, set_scale, ruler in (
        (x, panel.set_xscale, panel.xaxis),
        (y, panel.set_yscale, panel.yaxis),
    ):
        ruler.set_label_text(axis.label)
        if axis.log_base:
            set_scale("log", base=axis.log_base)
            ruler.set_major_formatter("{x:g}")
    ticks = list(points)
    panel.set_xticks(ticks[::2] if len(ticks) > 7 else ticks)
    panel.set_xticks([], minor=True)
    if y.log_base:
        panel.yaxis.set_minor_formatter(LogFormatter(y.log_base))
    else:
        panel.set_ylim(0, 1.05 * panel.get_ylim()[1])
    panel.set_title(title, fontsize=9)
    panel.grid(alpha=0.25)


def bars(panel: Any, title: str, series: dict[str, list[Row]], y: Axis) -> None:
    means, margins = zip(*(estimate(repeats, y.value) for repeats in series.values()))
    names = [name.replace(", ", ",\n") for name in series]
    panel.bar_label(panel.bar(names, means, yerr=margins, color=COLOURS, capsize=3), fmt="%.1f")
    panel.margins(y=0.12)
    panel.set_ylabel(y.label)
    panel.set_title(title, fontsize=9)
