"""Draw each problem's median convergence as one panel of an SVG."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from benchmarks.searches.curves import Curves

Results = Mapping[str, Mapping[str, Curves]]  # by problem, then by search
_COLOURS = ("#0072b2", "#56b4e9", "#d55e00", "#999999", "#009e73")


def _compact(svg: str) -> str:
    svg = re.sub(r"font-family: [^;\"]*", "font-family: sans-serif", svg)
    svg = re.sub(r'<g id="[^"]*">', "<g>", re.sub(r"(\.\d)\d{3,}", r"\1", svg))
    return re.sub(r"\s+", " ", svg).replace("> <", "><")


def draw(rows: Mapping[str, Results], path: Path) -> None:
    """One row of panels for each objective."""
    # Text as text keeps the file small, and a fixed salt keeps it the same from run to run.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "0", "font.size": 8}):
        figure = Figure(figsize=(10, 2.4 * len(rows)), layout="constrained")
        for part, (objective, results) in zip(figure.subfigures(len(rows)), rows.items(), strict=True):
            panels = part.subplots(1, len(results))
            for panel, (problem, searches) in zip(panels, results.items(), strict=True):
                for colour, (name, curves) in zip(_COLOURS, searches.items(), strict=False):
                    best = curves.median
                    steps = [i for i in range(len(best)) if i in (0, len(best) - 1) or best[i] != best[i - 1]]
                    panel.step([i + 1 for i in steps], [best[i] for i in steps], where="post", color=colour, label=name)
                # The starts are the same for all, and would flatten the rest.
                medians = [curves.median for curves in searches.values()]
                low, high = min(best[-1] for best in medians), max(best[3] for best in medians)
                margin = (high - low) / 20 or 0.01
                panel.set(title=problem, xlabel="trials", ylim=(low - margin, high + margin))
                panel.locator_params(nbins=4)
                panel.tick_params(length=0)
            panels[0].set_ylabel(objective)
            part.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
        svg = io.StringIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
    path.write_text(_compact(svg.getvalue()))
