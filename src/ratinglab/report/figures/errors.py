"""Where the winners of searches go wrong: by user, by item and by number of ratings."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from ratinglab.analysis.search.activity import activity_bands
from ratinglab.analysis.search.contest import SIDES, Contest, Side
from ratinglab.report import words
from ratinglab.report.figures.canvas import COLOURS, INK, Canvas, clipped, series_style

BINS = 40
ROW = 2.9  # inches
# Past this many marks, only the topmost on each spot of a grid this fine can be hovered over.
MOST_TIPS, GRID = 4000, (160, 80)


def histogram(tables: Mapping[str, pd.DataFrame]) -> Canvas:
    """Users by MSE. The last bin also holds the worst hundredth, who would flatten the rest."""
    canvas = Canvas(3.3)
    axes = canvas.axes(0.85, 0.4, 8.9, 2.35)
    top = max(float(table["mse"].quantile(0.99)) for table in tables.values()) or 1.0
    most = int(np.clip(max(map(len, tables.values())) ** 0.5, 5, BINS))
    edges = np.asarray(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]).tick_values(0, top))
    lines = []
    for position, (name, table) in enumerate(tables.items()):
        counts, _ = np.histogram(table["mse"].clip(upper=edges[-1]), edges)
        style = {key: series_style(position)[key] for key in ("color", "linestyle")}
        lines.append(axes.stairs(counts, edges, linewidth=1.6, **style))
        for count, low, high in zip(counts, edges, edges[1:], strict=False):
            span = f"{low:g} or more" if high == edges[-1] else f"{low:g} to {high:g}"
            tip = name, f"MSE {span}", words.count(int(count), "user")
            canvas.tip(axes.transData, (low + high) / 2, int(count), *tip)
    axes.set(xlabel="a user's test MSE", ylabel="users", xlim=(0, edges[-1]))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.grid(axis="y")
    labels = [clipped(name, 20) for name in tables]
    axes.legend(lines, labels, ncols=6, loc="lower right", bbox_to_anchor=(1, 1))
    return canvas


def against_activity(contest: Contest, names: list[str]) -> Canvas:
    """A row for each winner: users on the left, items on the right."""
    canvas = Canvas(ROW * len(names) + 0.1)
    for column, side in enumerate(SIDES):
        tables = contest.errors(side)
        errors = pd.concat([tables[name]["mse"] for name in names])
        floor = float(errors.mean()) / 200 or 1.0
        for row, name in enumerate(names):
            axes = canvas.axes(0.85 + 4.9 * column, 0.4 + ROW * row, 4.05, ROW - 0.9)
            axes.set(xscale="log", yscale="log", ylim=(0.8 * floor, 1.5 * max(errors.max(), floor)))
            _scatter(canvas, axes, tables[name], side, floor)
            axes.set(xlabel=f"the {side}'s ratings", ylabel="test MSE")
            axes.set_title(f"{clipped(name, 30)}: {side}s")
    return canvas


def _scatter(canvas: Canvas, axes: Axes, table: pd.DataFrame, side: Side, floor: float) -> None:
    table = table.assign(y=table["mse"].clip(lower=floor))
    alpha = float(np.clip(25 / len(table) ** 0.5, 0.08, 0.8))
    style = {"color": COLOURS[1], "markersize": 3.2, "markeredgewidth": 0, "alpha": alpha}
    axes.plot(table["ratings"], table["y"], "o", rasterized=True, **style)  # type: ignore[arg-type]
    bands = activity_bands(table)
    axes.plot(bands["typical"], bands["mse"].clip(lower=floor), "-D", color=INK, markersize=4)
    for axis, (low, high) in ((axes.xaxis, axes.get_xlim()), (axes.yaxis, axes.get_ylim())):
        subs = (1,) if high > 300 * low else (1, 2, 5) if high > 5 * low else range(1, 10)
        axis.set_major_locator(LogLocator(subs=subs))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axis.set_minor_locator(NullLocator())
    axes.grid(axis="y")

    if len(table) > MOST_TIPS:
        cells = {
            key: pd.cut(np.log(table[key]), size, labels=False)
            for key, size in zip(("ratings", "y"), GRID, strict=True)
        }
        table = table[~pd.DataFrame(cells).duplicated(keep="last")]
    for mark in table.to_dict("records"):
        counts = f"{words.count(mark['ratings'], 'rating')}, {mark['scored']:,} scored"
        tip = mark.get("title", ""), f"{side} {mark['id']}", f"MSE {words.score(mark['mse'])}"
        canvas.tip(axes.transData, mark["ratings"], mark["y"], *tip, counts)
