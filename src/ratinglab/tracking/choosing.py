"""The run whose settings are put to work: an experiment's best, or one that is named."""

import json
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from ratinglab.analysis.trials import SCORES, Metric, best_trial
from ratinglab.errors import UserError
from ratinglab.tracking.reading import COMPLETE, latest_experiment
from ratinglab.tracking.schema import FORMAT, Artifact, Outcome, Tag
from ratinglab.tracking.store import Store

# Scores can be compared only where all of these agree.
_ALIKE = {"data": Tag.DATA, "splits": Tag.SPLIT, "training code": Tag.CODE}
_OFFERED = 4


@dataclass(frozen=True)
class Choice:
    """A finished run, its resolved settings, and in words how it was chosen."""

    run: Run
    experiment: str
    config: dict[str, Any]
    reason: str

    def facts(self) -> dict[str, Any]:
        """What an exported model records of the run."""
        info, metrics = self.run.info, self.run.data.metrics
        scores = {key: metrics[key] for key in SCORES if key in metrics}
        names = {"id": info.run_id, "name": info.run_name, "experiment": self.experiment}
        return {**names, "chosen": self.reason, **scores}


def choose(
    store: Store, experiment: str | None, run_id: str | None, metric: Metric | None
) -> Choice:
    """The run `run_id`, or else the best of `experiment`, by default the one last added to."""
    if run_id is None:
        experiment = latest_experiment(store) if experiment is None else experiment
        run, reason = _best(store, experiment, metric)
    else:
        run, reason = _named(store, run_id), "the one that was named"
        with store.guarded():
            own = store.client.get_experiment(run.info.experiment_id).name
        if experiment not in (None, own):
            raise UserError(f"run {run_id} is in experiment '{own}', not in '{experiment}'")
        experiment = own
    if int(version := run.data.tags[Tag.FORMAT]) > FORMAT:
        raise UserError(
            f"run {run.info.run_id} is stored in format {version}, and this ratinglab reads up to "
            f"{FORMAT}; upgrade ratinglab"
        )
    return Choice(run, str(experiment), _config(store, run.info.run_id), reason)


def _named(store: Store, run_id: str) -> Run:
    with store.guarded():
        try:
            run = store.client.get_run(run_id)
        except MlflowException as error:
            if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                raise
            raise UserError(
                f"MLflow has no run '{run_id}'; a report's trials.csv lists the run ids"
            ) from None
    tags = run.data.tags
    if Tag.MODEL_CLASS not in tags:
        raise UserError(f"run {run_id} is not a trial of ratinglab's")
    if run.info.lifecycle_stage != "active":
        raise UserError(f"run {run_id} was deleted in MLflow; restore it, or name another")
    if run.info.status not in COMPLETE:
        raise UserError(f"run {run_id} was interrupted; only a finished run can be exported")
    if tags[Tag.OUTCOME] != Outcome.FINISHED:
        ending = f"{tags[Tag.OUTCOME]}: {tags.get(Tag.CAUSE, 'no cause recorded')}"
        raise UserError(f"run {run_id} did not finish ({ending}), so it cannot be exported")
    return run


def _best(store: Store, experiment: str, metric: Metric | None) -> tuple[Run, str]:
    """The best, and why. A search's own steps count only while no trial has been scored."""
    latest: dict[str, Run] = {}
    for run in store.runs(store.experiment(experiment)):
        if Tag.MODEL_CLASS in run.data.tags and run.info.status in COMPLETE:
            latest.setdefault(run.data.tags.get(Tag.TRIAL, run.info.run_id), run)
    finished = [run for run in latest.values() if run.data.tags[Tag.OUTCOME] == Outcome.FINISHED]
    if not finished:
        raise UserError(f"experiment '{experiment}' holds no finished trial to export")
    metric = metric or _searched_for(finished) or "mae"

    cohorts: defaultdict[tuple[str, ...], list[Run]] = defaultdict(list)
    for run in finished:
        digests = (run.data.tags[tag] for tag in _ALIKE.values())
        cohorts[*digests, run.data.params["protocol"]].append(run)
    winners = [_winner(runs, metric) for runs in cohorts.values()]
    if len(winners) == 1:
        return winners[0]
    aspects = zip([*_ALIKE, "protocols"], zip(*cohorts, strict=True), strict=True)
    differing = next(aspect for aspect, values in aspects if len(set(values)) > 1)
    offers = ", ".join(_offer(run) for run, _ in winners[:_OFFERED])
    raise UserError(
        f"the trials of experiment '{experiment}' differ in their {differing}, so their scores "
        f"cannot be compared; name one. The best of each kind, newest first: {offers}"
    )


def _searched_for(runs: list[Run]) -> Metric | None:
    """What the experiment's latest search minimised."""
    definitions = (run.data.tags.get(Tag.SEARCH_DEFINITION) for run in runs)
    return next((json.loads(text)["metric"] for text in definitions if text), None)


def _winner(runs: list[Run], metric: Metric) -> tuple[Run, str]:
    """Validation decides where it can. Its best then meets the trials that have no such score."""
    runs = [run for run in runs if Tag.SEARCH not in run.data.tags] or runs
    if len(runs) == 1:
        return runs[0], "the only finished trial"
    scores = pd.DataFrame([run.data.metrics for run in runs], columns=list(SCORES), dtype=float)
    validated, name = scores[f"val_{metric}"].notna(), metric.upper()
    among = f"the best of {len(runs):,} trials"
    best = runs[int(best_trial(scores, metric))]
    if validated.all():
        return best, f"{among} by validation {name}"
    how = "none has a validation score"
    if validated.any():
        how = "the best by validation met those without a validation score"
    return best, (
        f"{among} by test {name}: {how}. The scored rows took part in the choice, "
        "so the winner's test scores are optimistic"
    )


def _offer(run: Run) -> str:
    params = run.data.params
    about = (
        params.get("dataset.path", params["dataset"]),
        f"data {run.data.tags[Tag.DATA][:8]}",
        params["split"],
        params["protocol"],
    )
    return f"run={run.info.run_id} ({', '.join(about)})"


def _config(store: Store, run_id: str) -> dict[str, Any]:
    with store.guarded(), tempfile.TemporaryDirectory() as scratch:
        if Artifact.CONFIG not in {file.path for file in store.client.list_artifacts(run_id)}:
            raise UserError(
                f"the {Artifact.CONFIG} of run {run_id} is missing from MLflow's artifacts; "
                "train it again with rerun=true"
            )
        file = store.client.download_artifacts(run_id, Artifact.CONFIG, scratch)
        return dict(yaml.safe_load(Path(file).read_bytes()))
