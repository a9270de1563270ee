"""The sections that are mostly a figure."""

from functools import partial

from ratinglab.analysis.cohorts import Cohort
from ratinglab.report import words
from ratinglab.report.blocks import Block, Cell, Chart, Column, Section, Table, Text
from ratinglab.report.figures import curves, settings, shares

MOST_PANELS = 12  # figures take a third of a second each


def over_settings(cohort: Cohort) -> Section:
    name = cohort.metric.upper()
    panels = [panel for panel in cohort.panels if panel.best is not None]
    blocks: list[Block] = []
    for number, panel in enumerate(panels[:MOST_PANELS], 1):
        if keys := settings.axis_keys(cohort, panel):
            caption = (
                f"A mark for each trial, over {words.listed(keys)}. "
                "The flatter a line, the less those settings matter."
            )
        else:
            caption = f"A mark for each {panel.over.removesuffix('s')}."
        title = " ".join(filter(None, [f"{name} by {cohort.by}", words.heading(panel)]))
        file = "settings" if len(panels) == 1 else f"settings-{number}"
        blocks.append(Chart(file, title, caption, partial(settings.draw, cohort, panel)))
    if len(panels) > MOST_PANELS:
        blocks.append(Text(f"Only the first {MOST_PANELS} of {len(panels)} figures are drawn."))
    swept = any(panel.over == "trials" or settings.axis_keys(cohort, panel) for panel in panels)
    return Section("Across settings" if swept else "Across folds", blocks)


def what_matters(cohort: Cohort) -> Section:
    if cohort.shares.why_not:
        return Section("What matters", [])
    table = shares.leading(cohort.shares.table)
    caption = (
        f"Shares of the variance of {cohort.metric.upper()} over all finished trials and folds. "
        "They describe this grid: a factor swept over a wider range takes a larger share."
    )
    notes = ["A factor's share includes the defaults that follow from it, and so its confounds."]
    if any("." in key for key in cohort.design.factors):
        notes.append("A setting whose values depend on another is measured within that other.")
    if "overlap" in set(table["kind"]):
        notes.append(
            "The grid is incomplete, so each share is what that source alone adds. The overlap "
            "belongs to no one source, and is negative where factors mask each other."
        )
    columns = [
        Column("source"),
        Column("share", numeric=True),
        Column("degrees of freedom", numeric=True),
    ]
    rows = [
        [Cell(source), Cell(words.percent(share), repr(share)), Cell(str(df or words.NONE))]
        for source, _, share, df in table.itertuples(index=False)
    ]
    title = f"Shares of the variance of {cohort.metric.upper()}"
    chart = Chart("shares", title, caption, partial(shares.draw, cohort))
    return Section("What matters", [chart, Table(title, columns, [("", rows)], [" ".join(notes)])])


def learning(cohort: Cohort) -> Section:
    found = ((panel, curves.curves_of(cohort, panel)) for panel in cohort.panels[:MOST_PANELS])
    rows = [(panel, some) for panel, some in found if some]
    caption = (
        f"The best trial of each {cohort.by}, on the first fold. "
        "Training error is measured with dropout on."
    )
    chart = Chart("learning-curves", "Learning curves", caption, partial(curves.draw, cohort, rows))
    return Section("Learning curves", [chart] if rows else [])
