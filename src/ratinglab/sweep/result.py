"""A trial's folds, put together into the record that MLflow stores."""

import json
import statistics
import subprocess
import time
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from ratinglab.sweep.identity import Job, model_code, training_code
from ratinglab.tracking.record import Input, Record
from ratinglab.tracking.schema import CURVES, FORMAT, Artifact, Outcome, Tag, curve_key, fold_key
from ratinglab.training.results import FoldResult

_AVERAGED = ("mae", "rmse", "val_mae", "val_rmse", "l2_loss", "best_epoch")
_SUMMED = ("seconds", "compile_seconds", "scored", "cold")


@dataclass(frozen=True)
class Finalist(Job):
    """A job that a search chose. `validation` stands in where the model has no such scores."""

    search: str
    validation: Mapping[str, float]


@dataclass
class TrialResult:
    """The folds that have come back so far, by number from 1. A fold may have raised instead."""

    job: Job
    folds: dict[int, FoldResult] = field(default_factory=dict)
    errors: dict[int, BaseException] = field(default_factory=dict)

    @property
    def complete(self) -> bool:
        return len(self.folds) + len(self.errors) == self.job.data.folds

    def verdict(self) -> tuple[Outcome, str | None]:
        """The outcome and its cause. One bad fold spoils a trial: a mean of the rest would lie."""
        for fold, error in sorted(self.errors.items()):
            message = " ".join(str(error).strip().splitlines()[-1:])
            return Outcome.FAILED, f"fold {fold}: {type(error).__name__}: {message.strip()[:500]}"
        for fold, result in sorted(self.folds.items()):
            if result.diverged:
                return Outcome.DIVERGED, f"fold {fold}: {result.diverged}"
            if result.pruned:
                return Outcome.PRUNED, f"behind after epoch {len(result.history)}"
        return Outcome.FINISHED, None

    def record(self, shared_tags: Mapping[str, str]) -> Record:
        trial, data = self.job.trial, self.job.data
        params, model = trial.params(), type(trial.recipe.model)
        outcome, cause = self.verdict()
        tags = {
            Tag.FORMAT: str(FORMAT),
            Tag.TRIAL: self.job.identity,
            Tag.DATA: data.data_digest,
            Tag.SPLIT: data.split_digest,
            Tag.CODE: training_code(),
            Tag.MODEL_CODE: model_code(model),
            Tag.MODEL_CLASS: f"{model.__module__}.{model.__qualname__}",
            Tag.OUTCOME: outcome,
            Tag.CAUSE: cause,
            Tag.CHOSEN: json.dumps([key for key in trial.chosen if key in params]),
            Tag.DATA_SUMMARY: "\n".join(data.summary),
        }
        ended = int(time.time() * 1000)
        metrics = self._metrics() if outcome in (Outcome.FINISHED, Outcome.PRUNED) else {}
        if isinstance(self.job, Finalist):
            tags[Tag.FINALIST] = self.job.search
            metrics = metrics and {**self.job.validation, **metrics}
        source, split = data.source, f"{data.name} {trial.split.name}"
        return Record(
            name=trial.name(),
            started=ended - int(1000 * metrics.get("seconds", 0)),
            ended=ended,
            params=params,
            tags={**shared_tags, **{str(key): str(value) for key, value in tags.items() if value}},
            metrics=metrics,
            curves={
                curve_key(curve, fold): [getattr(epoch, curve) for epoch in result.history]
                for fold, result in sorted(self.folds.items())
                for curve in CURVES
            },
            inputs=[
                Input(
                    context="ratings",
                    name=data.name,
                    digest=data.data_digest,
                    source=source,
                    profile=data.counts,
                ),
                Input(context="split", name=split, digest=data.split_digest, source=source),
            ],
        )

    def describe_in(self, folder: Path) -> None:
        """Write the artifacts that every run has: its settings, and any traceback."""
        config = yaml.safe_dump(self.job.trial.config(), allow_unicode=True, sort_keys=False)
        (folder / Artifact.CONFIG).write_text(config, encoding="utf-8")
        if self.errors:
            trace = traceback.format_exception(self.errors[min(self.errors)])
            (folder / Artifact.TRACEBACK).write_text("".join(trace), encoding="utf-8")

    def _metrics(self) -> dict[str, float]:
        scores = {fold: result.scores for fold, result in sorted(self.folds.items())}
        summed = [key for key in _SUMMED if key in scores[1]]
        metrics = {key: sum(each[key] for each in scores.values()) for key in summed}
        for key in _AVERAGED:
            values = {
                fold_key(key, fold): each[key] for fold, each in scores.items() if key in each
            }
            if values:
                metrics |= {key: statistics.fmean(values.values()), **values}
            if key in ("mae", "rmse") and len(values) > 1:
                metrics[f"{key}_std"] = statistics.stdev(values.values())
        return metrics


def command_tags(command: str, folder: Path) -> dict[str, str]:
    """The tags that every run of one command carries."""
    tags = {str(Tag.COMMAND): command, "mlflow.source.name": "ratinglab"}
    try:
        commit = subprocess.check_output(
            ["git", "rev-parse", "HEAD"], cwd=folder, text=True, stderr=subprocess.DEVNULL
        )
    except (OSError, subprocess.CalledProcessError):  # no git, or not a repository
        return tags
    return tags | {str(Tag.COMMIT): commit.strip()}
