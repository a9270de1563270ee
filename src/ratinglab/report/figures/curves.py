"""Learning curves of each group's best trial."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.ticker import MaxNLocator

from ratinglab.analysis.cohorts import Cohort
from ratinglab.analysis.panels import Panel
from ratinglab.analysis.trials import best_trial
from ratinglab.report import words
from ratinglab.report.figures.canvas import Canvas, clipped, series_style

FOLD = 1
ROW = 2.55  # inches


@dataclass(frozen=True)
class Curves:
    group: str
    trial: str
    training: "pd.Series[float]"
    monitored: "pd.Series[float]"


def curves_of(cohort: Cohort, panel: Panel) -> list[Curves]:
    """Models that have no epochs have no curves, and are left out."""
    found = []
    for group in panel.groups.index[panel.groups["finished"] > 0]:
        runs = panel.members(group).finished.runs
        trial = best_trial(runs, cohort.metric)
        training, monitored = (
            panel.trials.details.curve(str(runs.at[trial, "run_id"]), name, FOLD)
            for name in ("train_rmse", f"monitored_{cohort.metric}")
        )
        if len(training) or len(monitored):
            found.append(Curves(group, trial, training, monitored))
    return found


def draw(cohort: Cohort, rows: list[tuple[Panel, list[Curves]]]) -> Canvas:
    canvas = Canvas(ROW * len(rows) + 0.1)
    part = "scored fold" if cohort.identity["protocol"] == "paper" else "validation"
    titles = "training RMSE", f"{part} {cohort.metric.upper()}"
    described = words.settings(cohort)
    for row, (panel, found) in enumerate(rows):
        for column, title in enumerate(titles):
            axes = canvas.axes(0.85 + 4.9 * column, 0.45 + ROW * row, 4.05, ROW - 0.9)
            lines = []
            for curves in found:
                series = curves.monitored if column else curves.training
                style = series_style([*cohort.trials.values(cohort.by), ""].index(curves.group))
                every = max(len(series) // 8, 1)
                lines += axes.plot(series, **style, linewidth=1.3, markersize=3.5, markevery=every)
                for epoch, value in zip(series.index, series, strict=True):
                    tip = f"epoch {epoch}: {title} {words.score(value)}"
                    canvas.tip(
                        axes.transData, epoch, value, tip, *described[curves.trial].split(" ")
                    )
            axes.set(xlabel="epoch", ylabel=title)
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
            axes.locator_params(axis="y", nbins=5)
            axes.grid(axis="y")
            if not column:
                axes.set_title(clipped(words.heading(panel), 42), pad=10)
                continue
            labels = [clipped(words.group(curves.group), 16) for curves in found]
            if len(found) > 4:
                axes.legend(lines, labels, ncols=3, loc="upper right", fontsize=7)
            else:
                axes.legend(lines, labels, ncols=4, loc="lower right", bbox_to_anchor=(1, 1))
    return canvas
