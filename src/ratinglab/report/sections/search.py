"""The tables and figures of searches."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from ratinglab.analysis.search.activity import activity_bands
from ratinglab.analysis.search.contest import SIDES, Contest, Entry
from ratinglab.analysis.search.history import Attempt
from ratinglab.analysis.search.space import is_number, typed
from ratinglab.report import words
from ratinglab.report.blocks import Block, Cell, Chart, Column, Section, Table, Text
from ratinglab.report.figures import errors, search
from ratinglab.report.sections.search_findings import findings

SHOWN = 10
MOST_ROWS = 6  # of a figure
LOSSES = [
    Column("val. MSE", "On the validation part, without the L2 term", numeric=True),
    Column("test MSE", "Only finalists are scored on the test part", numeric=True),
    Column("L2 loss", "The L2 term over the training ratings, in the units of MSE", numeric=True),
]


def best_trials(contest: Contest) -> Section:
    tables = []
    for entry in contest.entries:
        if best := entry.history.ranked[:SHOWN]:
            which = f"best {len(best)} by validation" if best[1:] else "only finished trial"
            title = f"{entry.name}: the {which}"
            tables.append(Table(title, _columns(entry), [("", [_row(entry, one) for one in best])]))
    return Section("Best trials", tables, "everywhere")


def winners(contest: Contest) -> Section:
    users = contest.errors("user")
    blocks: list[Block] = [_duels(contest)] if contest.duels else []
    if users:
        names = list(users)[:MOST_ROWS]
        spread = "Users by their test MSE under each winner. The last bin holds all beyond it."
        activity = (
            "A mark for each user or item, by its number of ratings in the whole dataset. The line "
            "is the MSE of each band. A mean of few ratings scatters more, even at equal accuracy. "
            "Errors near zero are drawn on the lower edge."
        )
        histogram = partial(errors.histogram, {name: users[name] for name in names})
        scatter = partial(errors.against_activity, contest, names)
        blocks += [
            Chart("user-errors", "Users by MSE", spread, histogram),
            Chart("activity", "MSE against number of ratings", activity, scatter),
            _bands(contest),
        ]
    return Section("The winners' errors", blocks)


def course(contest: Contest) -> Section:
    entries = [entry for entry in contest.entries if entry.winner]
    caption = (
        "Left: each trial, and the best so far. A pruned trial shows the best that it had reached; "
        "the top edge holds all that are worse. Right: how sharply each setting marks out the best "
        "quarter of these trials (PED-ANOVA). That depends on the ranges searched, and is rough "
        "below a hundred trials."
    )
    longer = [entry for entry in entries if len(entry.history.attempts) > 1][:MOST_ROWS]
    chart = Chart("search", "Search history and importance", caption, partial(search.draw, longer))
    blocks: list[Block] = [chart] if longer else []
    if commands := [e.history.definition.command(e.winner.step.point) for e in entries if e.winner]:
        blocks += [Text("To train the winners again:"), Text("\n".join(commands), "command")]
    return Section("How the searches went", blocks)


def trial_lists(contest: Contest) -> Section:
    tables = []
    for entry in contest.entries:
        history = entry.history
        rows = [
            [
                *_row(entry, one),
                Cell(one.outcome, one.cause, style="warning" if one.outcome == "failed" else ""),
                Cell(one.run_id, style="code"),
            ]
            for one in history.attempts
        ]
        columns = [*_columns(entry), Column("outcome"), Column("MLflow run")]
        space = "; ".join(f"{key}: {values}" for key, values in history.definition.space.items())
        notes = [f"Search {history.search}. {space}"]
        title = f"{entry.name}: {words.count(len(rows), 'trial')}"
        tables.append(Table(title, columns, [("", rows)], notes, sortable=True))
    return Section("Search trials", tables, "page")


SECTIONS: Sequence[Callable[[Contest], Section]] = (
    findings,
    best_trials,
    winners,
    course,
    trial_lists,
)


def _columns(entry: Entry) -> list[Column]:
    space = entry.history.definition.space
    short = {key: key.rpartition(".")[2] for key in space}
    distinct = len(set(short.values())) == len(short)
    settings = [
        Column(short[key] if distinct else key, f"{key}: {one}", all(map(is_number, one.samples)))
        for key, one in space.items()
    ]
    mae = [Column("val. MAE", numeric=True)] * (entry.history.definition.metric == "mae")
    return [Column("trial"), *settings, *mae, *LOSSES]


def _row(entry: Entry, attempt: Attempt) -> list[Cell]:
    scores = [entry.history.score(attempt)] * (entry.history.definition.metric == "mae")
    scores += entry.losses(attempt).values()
    return [
        Cell(str(attempt.step.number), entry.test_run(attempt) or attempt.run_id),
        *(Cell(typed(attempt.step.point[key])) for key in entry.history.definition.space),
        *(Cell(words.score(one), order=None if math.isnan(one) else one) for one in scores),
    ]


def _duels(contest: Contest) -> Table:
    titles = "difference", "95% interval", "users won", "effect", "p", "Holm p"
    columns = [Column("pair"), *(Column(title, numeric=True) for title in titles), Column("better")]
    rows = [
        [
            Cell(f"{duel.left} − {duel.right}"),
            Cell(words.signed(duel.difference.value)),
            Cell(words.interval(duel.difference, words.signed)),
            Cell(words.percent(duel.left_wins)),
            Cell(words.effect(duel.test.effect)),
            Cell(words.p_value(duel.test.p_value)),
            Cell(words.p_value(duel.p_holm)),
            Cell(duel.better or "unclear"),
        ]
        for duel in contest.duels
    ]
    note = (
        f"Wilcoxon's test on the test MSE of {words.count(contest.duels[0].users, 'user')}. Each "
        "user counts once, so this is not the difference of the two overall MSEs. Users won are "
        "those on whom the first does better; the effect is the rank-biserial correlation."
    )
    return Table("Winner against winner, paired by user", columns, [("", rows)], [note])


def _bands(contest: Contest) -> Table:
    parts = []
    for side in SIDES:
        tables = [activity_bands(table) for table in contest.errors(side).values()]
        rows = [
            [
                Cell(f"{band['fewest']:,} to {band['most']:,}"),
                *(Cell(f"{band[key]:,}") for key in ("ids", "scored")),
                *(Cell(words.score(table["mse"][row])) for table in tables),
            ]
            for row, band in enumerate(tables[0].to_dict("records"))
        ]
        parts.append((f"{side}s", rows))
    titles = "how many", "scored ratings", *contest.errors("user")
    columns = [Column("number of ratings"), *(Column(title, numeric=True) for title in titles)]
    return Table("Test MSE by activity band", columns, parts)
