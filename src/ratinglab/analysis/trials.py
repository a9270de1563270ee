"""The trials of an experiment as data frames: the input of every analysis."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd

Metric = Literal["mae", "rmse"]

FINISHED = "finished"
UNFINISHED = ("diverged", "failed", "missing")
SCORES = ("mae", "rmse", "val_mae", "val_rmse")
FOLD_SCORES = (*SCORES, "best_epoch")
FACTS = (
    *("run_id", "name", "outcome", "cause"),
    *("data_digest", "split_digest", "code_digest", "model_digest"),
    *("commit", "command", "data_summary"),
    "finalist",  # the search that had this trial scored; "" if a sweep or a user asked for it
)


class Details(Protocol):
    """What is too large to read for every run, and is fetched for the few that need it."""

    def user_errors(self, run_id: str) -> pd.DataFrame | None:
        """A row for each user: `id`, `ratings`, `scored`, `mae`, `mse`. None if not stored."""

    def item_errors(self, run_id: str) -> pd.DataFrame | None:
        """The same for each item, with its `title` where there are titles."""

    def curve(self, run_id: str, name: str, fold: int) -> "pd.Series[float]":
        """A per-epoch series, indexed by epoch. Empty if not stored."""


@dataclass(frozen=True)
class Trial:
    """One trial: `facts` are named by FACTS, `metrics` as in MLflow, `folds` by FOLD_SCORES."""

    digest: str
    settings: Mapping[str, str]
    facts: Mapping[str, str]
    chosen: frozenset[str] = frozenset()
    metrics: Mapping[str, float] = field(default_factory=dict)
    folds: Mapping[int, Mapping[str, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Trials:
    """Frames indexed by trial digest, which is unique: a rerun replaces the earlier run.

    `runs` holds FACTS, SCORES (means over folds), `seconds` and `chosen`, the keys that a user
    or study set. `settings` holds resolved settings as text, "" where one does not apply.
    `folds` has a row for each fold of each finished trial.
    """

    runs: pd.DataFrame
    settings: pd.DataFrame
    folds: pd.DataFrame
    details: Details

    @classmethod
    def of(cls, trials: Iterable[Trial], details: Details) -> "Trials":
        """Frames in the order of the settings, so that nothing depends on the order of running."""
        ordered = sorted(trials, key=_position)
        index = pd.Index([trial.digest for trial in ordered], name="trial", dtype=object)
        runs = pd.DataFrame(
            {key: [trial.facts.get(key, "") for trial in ordered] for key in FACTS},
            index=index,
            dtype=object,
        )
        for key in (*SCORES, "seconds"):
            runs[key] = np.array([trial.metrics.get(key, np.nan) for trial in ordered], float)
        runs["chosen"] = pd.Series([trial.chosen for trial in ordered], index=index, dtype=object)
        keys = {key for trial in ordered for key in trial.settings}
        settings = pd.DataFrame(
            {
                key: [trial.settings.get(key, "") for trial in ordered]
                for key in sorted(keys | {"dataset", "protocol", "model", "seed"}, key=key_order)
            },
            index=index,
            dtype=object,
        )
        rows = [
            (trial.digest, fold, *(scores.get(key, np.nan) for key in FOLD_SCORES))
            for trial in ordered
            for fold, scores in sorted(trial.folds.items())
        ]
        folds = pd.DataFrame(rows, columns=["trial", "fold", *FOLD_SCORES]).set_index("trial")
        return cls(runs, settings, folds.astype(dict.fromkeys(FOLD_SCORES, float)), details)

    def __len__(self) -> int:
        return len(self.runs)

    def where(self, keep: Any) -> "Trials":
        """The trials at which a boolean mask is true."""
        runs = self.runs[keep]
        folds = self.folds[self.folds.index.isin(runs.index)]
        return Trials(runs, self.settings[keep], folds, self.details)

    @property
    def finished(self) -> "Trials":
        return self.where(self.runs["outcome"] == FINISHED)

    def setting(self, key: str) -> "pd.Series[str]":
        """A setting's value in each trial; all "" if no trial has it."""
        return self.settings.get(key, pd.Series("", index=self.runs.index, dtype=object))

    def values(self, key: str) -> list[str]:
        """The distinct values of a setting where it applies, in their natural order."""
        return sorted(set(self.setting(key)) - {""}, key=value_order)


def best_trial(runs: pd.DataFrame, metric: Metric) -> str:
    """The best of some finished runs by validation score.

    That one then meets the runs that have no such score, on the score itself.
    """
    validation = runs[f"val_{metric}"].dropna()
    if len(validation) == len(runs):
        return str(validation.idxmin())
    return str(runs[metric].drop(validation.sort_values(kind="stable").index[1:]).idxmin())


_FAMILIES = ("dataset", "split", "protocol", "model", "activation", "optimizer", "dropout", "train")
_NAMED = ("none", "low", "high", "relu", "elu", "selu", "sgd", "adam", "rmsprop", "adamw")
_RANKS = {name: rank for rank, name in enumerate((*_NAMED, "single", "single_mean", "double"))}


def key_order(key: str) -> tuple[int, str]:
    """Sorts settings as they are usually typed, each before those nested in it."""
    family = key.partition(".")[0]
    return _FAMILIES.index(family) if family in _FAMILIES else len(_FAMILIES), key


def value_order(value: str) -> tuple[int, float, str]:
    """Sorts the shipped names as the paper does, then numbers by size, then other names."""
    if value in _RANKS:
        return 0, _RANKS[value], ""
    if value[-1:].isdigit():
        try:
            return 1, float(value), value
        except ValueError:
            pass
    return 2, 0, value


def _position(trial: Trial) -> tuple[Any, ...]:
    keys = sorted(trial.settings, key=key_order)
    return [(key, value_order(trial.settings[key])) for key in keys], trial.digest
