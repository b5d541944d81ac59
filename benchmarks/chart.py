"""Draws the ratios in a table that compare.py printed.

Usage: chart.py TABLE.md FIGURE.svg
"""

# Debian's matplotlib has no type annotations.
# mypy: disable-error-code="import"

from __future__ import annotations

import re
import sys
from pathlib import Path

import matplotlib

matplotlib.use("agg")

from matplotlib import pyplot  # noqa: E402

ROW = re.compile(r"^\| (\w+) +\| +(\d+) \|.*\| +([\d.]+)x \|$", re.MULTILINE)
TICKS = [0.25, 0.5, 1, 2, 4, 8, 16]


def main() -> int:
    rows = ROW.findall(Path(sys.argv[1]).read_text())
    if not rows:
        sys.exit(f"{sys.argv[1]} holds no table of ratios")
    names = list(dict.fromkeys(name for name, _, _ in rows))
    all_procs = list(dict.fromkeys(procs for _, procs, _ in rows))
    height = 0.8 / len(all_procs)

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gmpsched"})
    figure, axes = pyplot.subplots(figsize=(7, 1 + 0.24 * len(names)), layout="constrained")
    for index, procs in enumerate(all_procs):
        ratios = {name: float(ratio) for name, count, ratio in rows if count == procs}
        places = [names.index(name) - 0.4 + (index + 0.5) * height for name in ratios]
        # Bars grow from 1, so that a loss points the other way.
        widths = [ratio - 1 for ratio in ratios.values()]
        axes.barh(places, widths, height, left=1, label=f"procs = {procs}")
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xticks(TICKS, [f"{tick:g}x" for tick in TICKS])
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names), -1)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.axvline(2, color="grey", linewidth=0.8, linestyle=":")
    axes.set_xlabel("Go's cost divided by gmpsched's")
    axes.legend(loc="lower right")
    figure.savefig(sys.argv[2], metadata={"Date": None})
    return 0


if __name__ == "__main__":
    sys.exit(main())
