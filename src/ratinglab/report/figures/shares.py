"""Bars for the shares of variance."""

import pandas as pd
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from ratinglab.analysis.cohorts import Cohort
from ratinglab.report import words
from ratinglab.report.figures.canvas import COLOURS, INK, Canvas, clipped

MOST_PAIRS = 5
KINDS = {  # legend, colour, hatch
    "factor": ("one factor", COLOURS[1], ""),
    "pair": ("two factors together", COLOURS[5], "///"),
    "rest": ("other", "#aab2bd", ""),
    "noise": ("noise", COLOURS[4], "xxx"),
}


def leading(table: pd.DataFrame) -> pd.DataFrame:
    """Factors and the largest pairs by size, then the remainder and the noise."""
    ranked = table.sort_values("share", ascending=False, kind="stable")
    pairs = ranked[ranked["kind"] == "pair"]
    small = pairs.iloc[MOST_PAIRS:] if len(pairs) > MOST_PAIRS + 1 else pairs.iloc[:0]
    parts = [ranked[ranked["kind"].isin(["factor", "pair"])].drop(small.index)]
    if len(small):
        merged = {"source": f"{len(small)} smaller pairs", "kind": "pair"}
        parts.append(pd.DataFrame([merged | {key: small[key].sum() for key in ("share", "df")}]))
    parts.append(table[~table["kind"].isin(["factor", "pair"])])
    return pd.concat(parts, ignore_index=True)


def draw(cohort: Cohort) -> Canvas:
    table = leading(cohort.shares.table).replace({"kind": {"overlap": "rest"}})
    height = 0.25 * len(table) + 0.1
    canvas = Canvas(height + 0.95)
    axes = canvas.axes(2.6, 0.4, 7.1, height)
    for y, (source, kind, share, df) in enumerate(table.itertuples(index=False)):
        _, colour, hatch = KINDS[kind]
        axes.barh(y, share, height=0.72, color=colour, hatch=hatch, edgecolor="white", linewidth=0)
        label = words.percent(share)
        axes.annotate(label, (max(share, 0), y), (4, 0), textcoords="offset points", va="center")
        tip = f"{label} of the variance", f"degrees of freedom: {df}" if df else ""
        for along in (0.1, 0.3, 0.5, 0.7, 0.9):
            canvas.tip(axes.transData, share * along, y, source, *tip)
    axes.set_yticks(range(len(table)), [clipped(name, 38) for name in table["source"]], color=INK)
    axes.set(
        ylim=(len(table) - 0.4, -0.6), xlabel=f"share of the variance of {cohort.metric.upper()}"
    )
    axes.margins(x=0.08)
    axes.tick_params(axis="y", length=0)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="x")
    handles = [
        Patch(label=label, facecolor=colour, hatch=hatch, edgecolor="white", linewidth=0)
        for kind, (label, colour, hatch) in KINDS.items()
        if kind in set(table["kind"])
    ]
    axes.legend(handles=handles, loc="lower right", bbox_to_anchor=(1, 1), ncols=4)
    return canvas
