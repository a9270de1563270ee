"""Searches whose scores may be compared, and the paired test between their winners."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal

import pandas as pd

from ratinglab.analysis.cohorts import DIGESTS, SHORT
from ratinglab.analysis.paired import (
    ALPHA,
    Estimate,
    SignedRank,
    holm,
    mean_difference,
    signed_rank,
)
from ratinglab.analysis.search.history import Attempt, History
from ratinglab.analysis.search.importance import importances
from ratinglab.analysis.trials import Trials

Side = Literal["user", "item"]
SIDES: tuple[Side, ...] = ("user", "item")


@dataclass(frozen=True)
class Entry:
    """One search. `name` is its model's, with the search's digest if the model has several."""

    name: str
    history: History
    scored: Trials

    @property
    def winner(self) -> Attempt | None:
        return next(iter(self.history.ranked), None)

    def losses(self, attempt: Attempt) -> dict[str, float]:
        """Validation and test MSE, as means over folds, and the L2 term; NaN where not known."""
        metrics, folds = attempt.metrics, self.scored.folds
        squares = [value**2 for key, value in metrics.items() if key.startswith("val_rmse_fold_")]
        return {
            "val_mse": statistics.fmean(squares or [math.nan]),
            "test_mse": float((folds["rmse"][folds.index == attempt.step.trial] ** 2).mean()),
            "l2_loss": metrics.get("l2_loss", math.nan),
        }

    def test_run(self, attempt: Attempt) -> str:
        """The id of the run that scored a trial on the test part; "" if there is none."""
        return str(self.scored.runs["run_id"].get(attempt.step.trial, ""))

    def errors(self, side: Side) -> pd.DataFrame | None:
        """The winner's test errors, if it has been scored."""
        run_id = self.winner and self.test_run(self.winner)
        if not run_id:
            return None
        details = self.scored.details
        return details.user_errors(run_id) if side == "user" else details.item_errors(run_id)

    @cached_property
    def importances(self) -> "pd.Series[float]":
        return importances(self.history)


@dataclass(frozen=True)
class Duel:
    """Each user's test MSE under the winner of `left`, minus that under the winner of `right`."""

    left: str
    right: str
    users: int
    left_wins: float  # the share of users with a lower error under `left`
    difference: Estimate
    test: SignedRank
    p_holm: float = math.nan

    @property
    def better(self) -> str | None:
        """The side that the ranks and the mean's interval both favour, if there is one."""
        if self.p_holm < ALPHA and self.test.effect < 0 and self.difference.high < 0:
            return self.left
        if self.p_holm < ALPHA and self.test.effect > 0 and self.difference.low > 0:
            return self.right
        return None


@dataclass(frozen=True)
class Contest:
    """Searches on the same data, split and training code, best first by validation MSE."""

    identity: Mapping[str, str]
    label: str
    entries: Sequence[Entry]

    def errors(self, side: Side) -> dict[str, pd.DataFrame]:
        """The test errors of each winner that has been scored."""
        tables = {entry.name: entry.errors(side) for entry in self.entries}
        return {name: table for name, table in tables.items() if table is not None}

    @cached_property
    def duels(self) -> list[Duel]:
        """Every pair of winners, with Holm's correction over them all."""
        scores = {name: table.set_index("id")["mse"] for name, table in self.errors("user").items()}
        duels = []
        for left, right in combinations(scores, 2):
            gaps = (scores[left] - scores[right]).dropna().to_numpy(float)
            wins = float((gaps < 0).mean())
            duels.append(
                Duel(left, right, len(gaps), wins, mean_difference(gaps), signed_rank(gaps))
            )
        corrected = holm([duel.test.p_value for duel in duels])
        return [replace(duel, p_holm=float(p)) for duel, p in zip(duels, corrected, strict=True)]


def contests_of(searches: Sequence[History], trials: Trials) -> tuple[Contest, ...]:
    groups: defaultdict[tuple[tuple[str, str], ...], list[History]] = defaultdict(list)
    for history in searches:
        groups[tuple(history.identity.items())].append(history)
    contests = []
    for key, histories in groups.items():
        identity, models = dict(key), Counter(history.definition.model for history in histories)
        entries = []
        for history in histories:
            model = history.definition.model
            name = model if models[model] == 1 else f"{model}@{history.search[:SHORT]}"
            entries.append(Entry(name, history, trials.finished))
        entries.sort(key=lambda e: e.losses(e.winner)["val_mse"] if e.winner else math.inf)
        told = [
            f"{name} {identity[column][:SHORT]}"
            for column, name in DIGESTS.items()
            if len({dict(other)[column] for other in groups}) > 1
        ]
        contests.append(Contest(identity, ", ".join([identity["dataset"], *told]), entries))
    return tuple(contests)
