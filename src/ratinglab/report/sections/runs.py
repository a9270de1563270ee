"""The sections that account for the runs: those without a score, the list, and their origin."""

import math
from collections import Counter
from collections.abc import Mapping

from ratinglab.analysis.cohorts import DIGESTS, Cohort
from ratinglab.analysis.comparison import Comparison
from ratinglab.analysis.design import SEED
from ratinglab.analysis.search.contest import Contest
from ratinglab.analysis.trials import FINISHED, SCORES, UNFINISHED
from ratinglab.report import words
from ratinglab.report.blocks import Block, Cell, Column, Finding, Section, Table, Text

MOST_UNFINISHED = 12
TITLES = {"mae": "MAE", "rmse": "RMSE", "val_mae": "val. MAE", "val_rmse": "val. RMSE"}


def tally(comparison: Comparison) -> str:
    """ "25 trials finished, 2 diverged"."""
    counts = Counter(comparison.source.runs["outcome"])
    lost = [f"{counts[outcome]:,} {outcome}" for outcome in UNFINISHED if counts[outcome]]
    entries = [entry for contest in comparison.contests for entry in contest.entries]
    if steps := sum(len(entry.history.attempts) for entry in entries):
        scored = f"{counts[FINISHED]:,} scored on the test part"
        return ", ".join([f"{words.count(steps, 'trial')} searched", scored, *lost])
    return ", ".join([f"{words.count(counts[FINISHED], 'trial')} finished", *lost])


def cautions(comparison: Comparison) -> Section:
    """What to know before reading any number."""
    blocks = []
    outcomes = comparison.source.runs["outcome"]
    if (outcomes != FINISHED).any():
        point = (
            "Trials without a score are in no mean, variance or test. unfinished.csv lists them."
            if (outcomes == FINISHED).any()
            else "There is nothing to compare. unfinished.csv gives each cause."
        )
        blocks.append(Finding("Incomplete", tally(comparison), [point], warning=True))
    if len(scored := [cohort for cohort in comparison.cohorts if cohort.best]) > 1:
        answer = f"{len(scored)} sets of runs differ in data, split, protocol or training code"
        points = [f"{c.label}: {words.count(len(c.trials), 'trial')}." for c in scored]
        blocks.append(Finding("Not pooled", answer, points, warning=True))
    return Section("Read first", blocks, "everywhere")


def unfinished(comparison: Comparison) -> Section:
    """A few trials of every cause, so that a common cause hides no rare one."""
    runs = comparison.source.runs
    runs = runs[runs["outcome"] != FINISHED]
    if runs.empty:
        return Section("Without a score", [])
    turn = runs.groupby(["outcome", "cause"]).cumcount()
    shown = runs.loc[turn.sort_values(kind="stable").index[:MOST_UNFINISHED]].sort_values(
        "outcome", kind="stable"
    )
    rows = [
        [Cell(outcome, style="warning"), Cell(cause), Cell(name or str(trial), run_id)]
        for trial, name, run_id, outcome, cause in shown[
            ["name", "run_id", "outcome", "cause"]
        ].itertuples()
    ]
    notes = [f"And {len(runs) - len(shown):,} more, in unfinished.csv."] * (len(runs) > len(shown))
    columns = [Column("outcome"), Column("cause"), Column("trial")]
    table = Table("Diverged, failed and missing trials", columns, [("", rows)], notes)
    return Section("Without a score", [table], "everywhere")


def trial_list(cohort: Cohort) -> Section:
    trials, metric = cohort.trials, cohort.metric
    runs = trials.runs.sort_values([f"val_{metric}", metric], kind="stable")
    varying = [key for key in trials.settings.columns if len(trials.values(key)) > 1]
    keys = [key for key in varying if key in (*cohort.design.factors, "dropout.rate", SEED)]
    keys = keys or [key for key in ("model", "activation", "optimizer") if trials.values(key)]
    scores = [key for key in SCORES if runs[key].notna().any()]
    lost = (runs["outcome"] != FINISHED).any()
    rows = []
    for (trial, run), values in zip(
        runs.to_dict("index").items(), trials.settings.loc[runs.index, keys].to_numpy(), strict=True
    ):
        row = [*map(Cell, values)]
        for key in scores:
            order = None if math.isnan(run[key]) else run[key]
            best = trial == cohort.best and key == metric
            row.append(Cell(words.score(run[key]), order=order, style="best" if best else ""))
        if lost:
            scored = run["outcome"] == FINISHED
            row.append(Cell(run["outcome"], run["cause"], style="" if scored else "warning"))
        rows.append([*row, Cell(run["run_id"], run["name"], style="code")])
    columns = [
        *map(Column, keys),
        *(Column(TITLES[key], "Mean over folds", numeric=True) for key in scores),
        *([Column("outcome")] if lost else []),
        Column("MLflow run"),
    ]
    table = Table(words.count(len(rows), "trial"), columns, [("", rows)], sortable=True)
    return Section("Trials", [table], "page")


def provenance(comparison: Comparison, command: str, left_out: Mapping[str, int]) -> Section:
    searches = [one.history.facts["command"] for c in comparison.contests for one in c.entries]
    commands = dict.fromkeys(filter(None, [*comparison.source.runs["command"], *searches]))
    blocks: list[Block] = [
        Text("These commands made the runs and this report:"),
        Text("\n".join([*commands, command]), "command"),
    ]
    if reasons := [f"{reason} ({number:,})" for reason, number in left_out.items() if number]:
        blocks.append(Text(f"Runs that were not counted: {'; '.join(reasons)}."))
    parts = [(cohort.label, _origin(cohort)) for cohort in comparison.cohorts]
    parts += [(f"searches on {one.label}", _search_origin(one)) for one in comparison.contests]
    if parts:
        blocks.append(
            Table("What the runs were made from", [Column("what"), Column("value")], parts)
        )
    return Section("Provenance", blocks, "page")


def _origin(cohort: Cohort) -> list[list[Cell]]:
    runs, trials = cohort.trials.runs, cohort.trials
    constant = {
        key: values[0] for key in trials.settings.columns if len(values := trials.values(key)) == 1
    }
    rows = {
        "data": "\n".join(sorted(set(runs["data_summary"]) - {""})),
        **{f"{name} digest": cohort.identity[column] for column, name in DIGESTS.items()},
        "own models' digests": " ".join(sorted(set(runs["model_digest"]) - {""})),
        "git commit": " ".join(sorted(set(runs["commit"]) - {""})),
        "fixed settings": " ".join(f"{key}={value}" for key, value in constant.items()),
    }
    return _facts(rows)


def _search_origin(contest: Contest) -> list[list[Cell]]:
    digests = {f"{name} digest": contest.identity[column] for column, name in DIGESTS.items()}
    return _facts({"data": contest.entries[0].history.facts["data_summary"], **digests})


def _facts(rows: Mapping[str, str]) -> list[list[Cell]]:
    return [[Cell(name), Cell(value, style="code")] for name, value in rows.items() if value]
