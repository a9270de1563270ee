"""How each search went, and which of its settings mattered."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ratinglab.analysis.search.contest import Entry
from ratinglab.analysis.search.history import History
from ratinglab.analysis.search.importance import ENOUGH_TRIALS
from ratinglab.analysis.search.space import typed
from ratinglab.report import words
from ratinglab.report.figures.canvas import COLOURS, FAINT, INK, Canvas, clipped

ROW = 2.8  # inches
MOST_BARS = 10
MARKS: dict[str, dict[str, Any]] = {
    "finished": {"marker": "o", "color": COLOURS[1]},
    "pruned": {"marker": "o", "color": FAINT, "fillstyle": "none"},
    "diverged": {"marker": "x", "color": COLOURS[0]},
    "failed": {"marker": "s", "color": COLOURS[0]},
}


def draw(entries: Sequence[Entry]) -> Canvas:
    canvas = Canvas(ROW * len(entries) + 0.1)
    for row, entry in enumerate(entries):
        axes = canvas.axes(0.85, 0.45 + ROW * row, 5.2, ROW - 0.95)
        axes.set_title(clipped(entry.name, 22), pad=10)
        _history(canvas, axes, entry.history)
        _importance(canvas, canvas.axes(7.6, 0.45 + ROW * row, 2.15, ROW - 0.95), entry)
    return canvas


def _history(canvas: Canvas, axes: Axes, history: History) -> None:
    """Trials far behind, or without a score, sit on the top edge, so that the best stay apart."""
    scores = np.array([history.score(attempt) for attempt in history.attempts])
    low, usual = np.nanquantile(scores, [0, 0.75])
    span = 1.5 * (usual - low) or low / 100 or 1.0
    heights = np.fmin(scores, low + span)
    numbers = np.array([attempt.step.number for attempt in history.attempts])
    outcomes = np.array([attempt.outcome for attempt in history.attempts])
    best = np.fmin.accumulate(np.where(outcomes == "finished", heights, math.nan))
    axes.step(numbers, best, where="post", color=INK, linewidth=1)
    for outcome, style in MARKS.items():
        if (own := outcomes == outcome).any():
            axes.plot(numbers[own], heights[own], ls="", markersize=4, label=outcome, **style)
    name = f"validation {history.definition.metric.upper()}"
    for attempt, score, height in zip(history.attempts, scores, heights, strict=True):
        step = attempt.step
        settings = (f"{key}={typed(value)}" for key, value in step.point.items())
        tip = f"trial {step.number}: {attempt.outcome}", f"{name} {words.score(score)}"
        canvas.tip(axes.transData, step.number, height, *tip, attempt.cause, *settings)
    axes.set(xlabel="trial", ylabel=name, ylim=(low - 0.06 * span, low + 1.03 * span))
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    axes.locator_params(axis="y", nbins=5)
    axes.grid(axis="y")
    axes.legend(ncols=4, loc="lower right", bbox_to_anchor=(1, 1), handletextpad=0, columnspacing=1)


def _importance(canvas: Canvas, axes: Axes, entry: Entry) -> None:
    shares = entry.importances.head(MOST_BARS)
    if shares.empty:
        axes.axis("off")
        why = f"Importance needs {ENOUGH_TRIALS} trials\nand two searched settings."
        axes.text(0, 0.5, why, color=FAINT, va="center")
        return
    places = range(len(shares))
    axes.barh(places, shares, height=0.7, color=COLOURS[1])
    axes.set_yticks(places, [clipped(str(key), 18) for key in shares.index], color=INK)
    axes.set(xlabel="importance", ylim=(max(len(shares), 4) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.locator_params(axis="x", nbins=4)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    for place, (key, share) in enumerate(shares.items()):
        searched = f"searched: {entry.history.definition.space[str(key)]}"
        canvas.tip(axes.transData, share, place, f"{key}: {words.percent(share)}", searched)
