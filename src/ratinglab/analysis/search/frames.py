"""The results of searches as data frames. Each is written as the CSV file of its name."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from ratinglab.analysis.search.activity import activity_bands
from ratinglab.analysis.search.contest import SIDES, Contest
from ratinglab.analysis.trials import Metric

Rows = Iterator[dict[Any, Any]]


def search_frames(contests: Sequence[Contest]) -> dict[str, pd.DataFrame]:
    """The frames that have a row, by name."""
    makers = {"searches": _attempts, "winners": _duels, "activity": _bands, "importance": _shares}
    frames = {
        name: pd.DataFrame([{**row, **one.identity} for one in contests for row in rows(one)])
        for name, rows in makers.items()
    }
    return {name: frame for name, frame in frames.items() if len(frame)}


def finalist_summary(contest: Contest, metric: Metric) -> Rows:
    """A row of summary.csv for each search's finalists. Being picked, they get no p-value."""
    for entry in contest.entries:
        runs, model = entry.scored.runs, entry.history.definition.model
        scores = runs[metric][runs.index.isin([one.step.trial for one in entry.history.ranked])]
        if len(scores):
            yield {
                **contest.identity,
                "model": model,
                "activation": "",
                "metric": metric,
                "over": "finalists",
                "by": "model",
                "group": entry.name,
                "n": len(scores),
                "variance": scores.var(),
                **scores.agg(["min", "max", "mean"]).to_dict(),
            }


def _attempts(contest: Contest) -> Rows:
    for entry in contest.entries:
        ranks = {one.step.number: rank for rank, one in enumerate(entry.history.ranked, 1)}
        for attempt in entry.history.attempts:
            yield {
                "search": entry.name,
                "number": attempt.step.number,
                "outcome": attempt.outcome,
                "rank": ranks.get(attempt.step.number, ""),
                **{key: attempt.metrics.get(key) for key in ("val_mae", "val_rmse", "seconds")},
                **entry.losses(attempt),
                "run_id": attempt.run_id,
                "test_run_id": entry.test_run(attempt),
                "cause": attempt.cause,
                **attempt.step.point,
            }


def _duels(contest: Contest) -> Rows:
    for duel in contest.duels:
        bounds = "difference", "difference_low", "difference_high"
        yield {
            **{
                key: getattr(duel, key) for key in ("left", "right", "better", "users", "left_wins")
            },
            **dict(zip(bounds, duel.difference, strict=True)),
            "effect_size": duel.test.effect,
            "p_value": duel.test.p_value,
            "p_holm": duel.p_holm,
        }


def _bands(contest: Contest) -> Rows:
    for side in SIDES:
        for name, errors in contest.errors(side).items():
            for band in activity_bands(errors).to_dict("records"):
                yield {"search": name, "side": side} | band


def _shares(contest: Contest) -> Rows:
    for entry in contest.entries:
        for setting, share in entry.importances.items():
            yield {"search": entry.name, "setting": setting, "importance": share}
