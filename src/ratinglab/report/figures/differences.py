"""Paired differences and variance ratios with their intervals, as swept and like for like."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from ratinglab.analysis.cohorts import Cohort
from ratinglab.analysis.contrasts import Contrast
from ratinglab.analysis.paired import Estimate
from ratinglab.report import words
from ratinglab.report.figures.canvas import BAND, COLOURS, FAINT, INK, Canvas, clipped

SWEPT: dict[str, Any] = {"color": COLOURS[0], "marker": "o"}
FAIR: dict[str, Any] = {"color": COLOURS[1], "marker": "D", "markerfacecolor": "white"}


def draw(cohort: Cohort) -> Canvas:
    rows = [(panel, c) for panel in cohort.panels for c in panel.against_best.values()]
    height = max(0.42 * len(rows), 0.8)
    canvas = Canvas(height + 1)
    spread = any(not math.isnan(contrast.variance_ratio.value) for _, contrast in rows)
    left = canvas.axes(2.3, 0.42, 3.9 if spread else 7.4, height)
    left.set_xlabel(f"difference in {cohort.metric.upper()} (right: worse than the best)")
    right = canvas.axes(6.6, 0.42, 3.1, height) if spread else None
    if right:
        right.set(xscale="log", xlabel="variance ratio (right: less steady)")

    for y, (panel, contrast) in enumerate(rows):
        fair = panel.fairer(contrast)
        marks = (
            [(contrast, y - 0.17, SWEPT), (fair, y + 0.17, FAIR)]
            if fair
            else [(contrast, y, SWEPT)]
        )
        for shown, at, style in marks:
            tip = _tip(shown, shown is fair)
            _mark(canvas, left, shown.difference, at, style, tip)
            if right:
                _mark(canvas, right, shown.variance_ratio, at, style, tip)

    for axes, neutral in ((left, 0), (right, 1)):
        if axes:
            axes.axvline(neutral, color=FAINT, linewidth=0.9)
            axes.set(ylim=(len(rows) - 0.5, -0.5), yticks=[])
            axes.spines["left"].set_visible(False)
            axes.grid(axis="x")
            for y in range(1, len(rows), 2):
                axes.axhspan(y - 0.5, y + 0.5, color=BAND, linewidth=0, zorder=0)
    left.locator_params(axis="x", nbins=5)
    if right:
        low, high = right.get_xlim()
        right.set_xlim(min(low, 0.48), max(high, 2.1))
        right.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        right.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        right.xaxis.set_minor_locator(NullLocator())
    labels = [
        clipped(f"{contrast.group} against {contrast.against}", 28)
        + " †" * bool(contrast.confounds)
        + (f"\n{clipped(words.place(cohort, panel), 28)}" if len(cohort.panels) > 1 else "")
        for panel, contrast in rows
    ]
    left.set_yticks(range(len(rows)), labels, color=INK)
    left.tick_params(axis="y", length=0)
    confounded = any(contrast.confounds for _, contrast in rows)
    keys = {"as swept († confounded)" if confounded else "as swept": SWEPT}
    if any(panel.fairer(contrast) for panel, contrast in rows):
        keys["like for like"] = FAIR
    handles = [Line2D([], [], **style) for style in keys.values()]
    left.legend(handles, list(keys), loc="lower left", bbox_to_anchor=(0, 1.02), ncols=2)
    return canvas


def _mark(
    canvas: Canvas, axes: Axes, estimate: Estimate, y: float, style: dict[str, Any], tip: list[str]
) -> None:
    if not math.isnan(estimate.value):
        axes.plot([estimate.low, estimate.high], [y, y], color=style["color"], linewidth=1.8)
        axes.plot([estimate.value], [y], **style, markersize=5.5)
        canvas.tip(axes.transData, estimate.value, y, *tip)


def _tip(contrast: Contrast, fair: bool) -> list[str]:
    confounds = words.listed(confound.key for confound in contrast.confounds)
    return [
        f"{contrast.group} against {contrast.against}, {'like for like' if fair else 'as swept'}",
        f"difference {words.with_interval(contrast.difference, words.signed)}",
        f"variance ratio {words.with_interval(contrast.variance_ratio, words.ratio)}",
        f"Holm p {words.p_value(contrast.p_holm)}, {words.pairs(contrast)}",
        confounds and f"confounds: {confounds}",
    ]
