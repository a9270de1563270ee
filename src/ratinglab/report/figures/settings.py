"""The paper's Figure 3: the score over all settings, by optimizer, with a line for each group."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from ratinglab.analysis.cohorts import Cohort
from ratinglab.analysis.design import LEVEL, RATE, SEED, nested_in, parents
from ratinglab.analysis.panels import Panel
from ratinglab.analysis.trials import value_order
from ratinglab.report import words
from ratinglab.report.figures.canvas import BAND, FAINT, RULE, Canvas, clipped, series_style

LEFT, TOP, ACROSS, HEIGHT = 1.05, 0.45, 8.8, 2.7  # inches
LETTER = 0.068  # inches that a letter of a label takes
Place = tuple[str, ...]


def axis_keys(cohort: Cohort, panel: Panel) -> list[str]:
    """The settings along the axis, outermost first: the optimizer's, the rest, then dropout."""
    trials = panel.trials

    def shared(key: str) -> bool:
        """Not the groups' own, as a rate or momentum is when the groups are optimizers."""
        if panel.by in parents(key):
            return all(trials.setting(key)) and not nested_in(trials.settings, key)
        return key != panel.by and {key, panel.by} != {LEVEL, RATE}

    def varying(keys: Iterable[str]) -> list[str]:
        return [key for key in keys if len(trials.values(key)) > 1 and shared(key)]

    keys = varying(cohort.design.factors) or varying([SEED])
    return sorted(keys, key=lambda key: (not key.startswith("optimizer"), key.startswith(LEVEL)))


def draw(cohort: Cohort, panel: Panel) -> Canvas:
    """With one setting a group, folds take the place of settings."""
    metric, trials = cohort.metric, panel.trials
    keys = axis_keys(cohort, panel)
    if keys or panel.over == "trials":
        points = trials.settings[keys].join(trials.runs[[metric, "outcome"]])
        points = points[points["outcome"].isin(["finished", "diverged"])]
    else:
        keys = ["fold"]
        points = trials.folds[["fold", metric]].astype({"fold": str}).assign(outcome="finished")
    of_point = list(map(tuple, points[keys].to_numpy()))
    places = sorted(set(of_point), key=lambda place: [*map(value_order, place)])
    position = {place: x for x, place in enumerate(places)}
    points = points.assign(
        x=[position[place] for place in of_point], group=trials.setting(panel.by).loc[points.index]
    )

    rows = _label_rows(keys, places)
    canvas = Canvas(TOP + HEIGHT + (sum(height for *_, height in rows) or 0.24) + 0.15)
    axes = canvas.axes(LEFT, TOP, ACROSS, HEIGHT)
    bands = [span for _, span in _spans(places, 0)] if len(keys) > 1 else [range(len(places))]
    if len(bands) > 12:
        bands = [range(len(places))]
    for band in bands[1::2]:
        axes.axvspan(band[0] - 0.5, band[-1] + 0.5, color=BAND, linewidth=0, zorder=0)
    for name in panel.groups.index:
        _series(canvas, axes, cohort, name, points[points["group"] == name], bands)
    if (points["outcome"] == "diverged").any():
        axes.plot([], [], "x", color=FAINT, label="diverged")

    axes.set(xlim=(-0.5, len(places) - 0.5), xticks=[], ylabel=metric.upper())
    axes.set_title(clipped(words.heading(panel), 42), pad=12)
    if points[metric].max() > 3 * points[metric].min() > 0:
        axes.set(yscale="log", ylabel=f"{metric.upper()} (log scale)")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
        axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.margins(y=0.2 if (points["outcome"] == "diverged").any() else 0.06)  # room for crosses
    axes.grid(axis="y")
    lines = axes.get_lines()
    named = [line for line in lines if line.get_gid() or line.get_label() == "diverged"]
    labels = [line.get_gid() or "diverged" for line in named]
    if len(named) > 6:
        axes.legend(named, labels, loc="upper right", ncols=5, frameon=True, fontsize=8)
    else:
        axes.legend(named, labels, loc="lower right", bbox_to_anchor=(1, 1), ncols=6)
    _label(axes, rows)
    if keys and not rows:
        axes.set_xlabel(f"settings, in order of {keys[0]}")
    return canvas


def _series(
    canvas: Canvas, axes: Axes, cohort: Cohort, name: str, points: pd.DataFrame, bands: list[range]
) -> None:
    """A mark for each trial, and within each band a line through the marks' means."""
    metric = cohort.metric
    rank = [*cohort.trials.values(cohort.by), ""].index(name)
    style = series_style(rank)
    means = points.groupby("x")[metric].mean()
    for band in bands:
        axes.plot(means[means.index.isin(band)], **style, linewidth=1.2, markersize=0)
    axes.plot(
        points["x"],
        points[metric],
        style["marker"],
        color=style["color"],
        fillstyle=style["fillstyle"],
        markersize=5,
        alpha=0.85,
    )
    axes.plot([], [], **style, markersize=5, gid=clipped(words.group(name), 16))
    top, level = axes.get_xaxis_transform(), 0.98 - 0.04 * (rank % 3)
    lost = points["x"][points["outcome"] == "diverged"]
    axes.plot(lost, np.full(len(lost), level), "x", color=style["color"], transform=top)
    described = words.settings(cohort)
    for trial, x, value in zip(points.index, points["x"], points[metric], strict=True):
        lines = described[trial].split(" ")
        if np.isnan(value):
            canvas.tip(top, x, level, "diverged", *lines)
        else:
            canvas.tip(axes.transData, x, value, f"{metric.upper()} {words.score(value)}", *lines)


def _spans(places: list[Place], depth: int) -> list[tuple[str, range]]:
    """The runs of neighbouring places that agree down to `depth`."""
    runs = groupby(range(len(places)), key=lambda x: places[x][: depth + 1])
    return [(values[-1], range((xs := list(run))[0], xs[-1] + 1)) for values, run in runs]


LabelRow = tuple[str, list[tuple[str, range]], bool, float]  # key, spans, upright, inches


def _label_rows(keys: list[str], places: list[Place]) -> list[LabelRow]:
    """A row of labels for each key, innermost first; rows too dense to read are left to hover."""
    rows = []
    for depth, key in reversed(list(enumerate(keys))):
        spans = [(clipped(value, 14), span) for value, span in _spans(places, depth) if value]
        room = [len(span) * ACROSS / len(places) for _, span in spans]
        needed = [len(value) * LETTER + 0.04 for value, _ in spans]
        if all(np.less_equal(needed, room)):
            rows.append((key, spans, True, 0.24))
        elif min(room) >= 0.12:
            rows.append((key, spans, False, max(needed) + 0.12))
    return rows


def _label(axes: Axes, rows: list[LabelRow]) -> None:
    under = axes.get_xaxis_transform()
    y = 0.0
    for key, spans, upright, inches in rows:
        middle = y - inches / HEIGHT / 2
        name = clipped(key.rpartition(".")[2], 13)
        axes.text(-0.008, middle, name, transform=axes.transAxes, ha="right", va="center", c=FAINT)
        for value, span in spans:
            x, turn = (span[0] + span[-1]) / 2, 0 if upright else 90
            axes.text(
                x, middle, value, transform=under, ha="center", va="center", size=8, rotation=turn
            )
        if y:
            ends = np.array([(span[0] - 0.35, span[-1] + 0.35) for _, span in spans])
            axes.hlines([y] * len(ends), *ends.T, transform=under, color=RULE, clip_on=False)
        y -= inches / HEIGHT
