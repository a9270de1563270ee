"""Reading an experiment's runs back from MLflow, one for each trial."""

import gc
import json
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd
from mlflow.entities import Experiment, Run

from ratinglab.analysis.trials import FOLD_SCORES, Trial, Trials
from ratinglab.errors import UserError
from ratinglab.tracking.schema import FORMAT, TUNE, Artifact, Outcome, Tag, curve_key
from ratinglab.tracking.store import Store

COMPLETE = ("FINISHED", "FAILED")
FOLD_KEY = re.compile(rf"({'|'.join(FOLD_SCORES)})_fold_(\d+)")
FACT_TAGS = {
    "outcome": Tag.OUTCOME,
    "cause": Tag.CAUSE,
    "data_digest": Tag.DATA,
    "split_digest": Tag.SPLIT,
    "code_digest": Tag.CODE,
    "model_digest": Tag.MODEL_CODE,
    "commit": Tag.COMMIT,
    "command": Tag.COMMAND,
    "data_summary": Tag.DATA_SUMMARY,
    "finalist": Tag.FINALIST,
}


def latest_experiment(store: Store) -> str:
    """The name of the experiment that holds the most recent ratinglab run."""
    with store.guarded():
        names = {found.experiment_id: found.name for found in store.client.search_experiments()}
        ours = f"tags.`{Tag.TRIAL}` != ''"
        runs = store.client.search_runs(list(names), ours, max_results=1) if names else []
    if not runs:
        raise UserError("MLflow holds no ratinglab run yet; run `train` first")
    return str(names[runs[0].info.experiment_id])


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """MLflow makes hundreds of objects a run; by default, sifting them takes most of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000, 2)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@_seldom_collecting()
def read_trials(
    store: Store, name: str, only: Collection[str] | None = None
) -> tuple[Trials, dict[str, int]]:
    """Every trial that was run or planned, or `only` those; and the runs left out, by reason.

    Of several runs of a trial, the latest complete one counts. A trial without one is missing.
    The steps of a search are no trials: `tracking.searches` reads those.
    """
    experiment = store.experiment(name)
    complete: dict[str, Trial] = {}
    missing = {trial.digest: trial for trial in _planned(store, experiment)}
    swept = set(missing)
    left_out: Counter[str] = Counter()
    searched = False
    for run in store.runs(experiment):
        if (digest := run.data.tags.get(Tag.TRIAL)) is None:
            left_out["not made by ratinglab"] += 1
        elif Tag.SEARCH in run.data.tags:
            searched = True
        elif only is not None and digest not in only:
            left_out["outside the plan"] += 1
        elif run.info.status not in COMPLETE:
            left_out["interrupted"] += 1
            missing[digest] = _interrupted(run, missing.get(digest))
        elif digest in complete:
            left_out["replaced by a rerun"] += 1
        else:
            complete[digest] = _trial(run, planned=digest in swept)
    trials = missing | complete
    if only is not None:
        if only and not any(digest in trials for digest in only):
            raise UserError(f"experiment '{name}' holds none of the trials in plan=")
        unknown = {"outcome": "missing", "cause": "not in this experiment"}
        trials = {digest: trials.get(digest, Trial(digest, {}, unknown)) for digest in only}
    if not (trials or searched):
        raise UserError(f"experiment '{name}' holds no ratinglab run; run `train` first")
    return Trials.of(trials.values(), StoredDetails(store)), dict(left_out)


def _trial(run: Run, planned: bool = False) -> Trial:
    tags = run.data.tags
    _check_format(tags.get(Tag.FORMAT, FORMAT), f"run {run.info.run_id}")
    facts = {fact: tags.get(tag, "") for fact, tag in FACT_TAGS.items()}
    facts |= {"run_id": run.info.run_id, "name": run.info.run_name}
    if planned:  # A search may have got there first.
        facts["finalist"] = ""
    metrics = run.data.metrics if facts["outcome"] == Outcome.FINISHED else {}
    folds: defaultdict[int, dict[str, float]] = defaultdict(dict)
    for key, value in metrics.items():
        if match := FOLD_KEY.fullmatch(key):
            folds[int(match[2])][match[1]] = value
    chosen = frozenset(json.loads(tags.get(Tag.CHOSEN, "[]")))
    return Trial(tags[Tag.TRIAL], run.data.params, facts, chosen, metrics, folds)


def _interrupted(run: Run, planned: Trial | None) -> Trial:
    """A trial whose run was cut short. Its plan knows its settings even if the run does not."""
    trial = planned or replace(_trial(run), metrics={}, folds={})
    facts = {"outcome": "missing", "cause": "interrupted", "run_id": run.info.run_id}
    return replace(trial, facts={**trial.facts, **facts})


def _planned(store: Store, experiment: Experiment) -> Iterator[Trial]:
    for plan in store.plans(experiment):
        _check_format(plan["format"], f"a sweep in experiment '{experiment.name}'")
        if plan["command"].startswith(TUNE):  # A longer search may no longer want these.
            continue
        facts = {f"{key}_digest": plan[key] for key in ("data", "split", "code")}
        facts |= {"outcome": "missing", "cause": "planned, but not run", "command": plan["command"]}
        for trial in plan["trials"]:
            params: Mapping[str, Any] = trial["params"]
            settings = {key: str(value) for key, value in params.items()}
            yield Trial(trial["trial"], settings, facts | {"name": trial["name"]})


def _check_format(version: str | int, what: str) -> None:
    if int(version) > FORMAT:
        raise UserError(
            f"{what} is stored in format {version}, and this ratinglab reads up to {FORMAT}; "
            "upgrade ratinglab"
        )


class StoredDetails:
    """Curves and error tables, fetched from MLflow when first asked for."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._tables: dict[tuple[str, Artifact], pd.DataFrame | None] = {}

    def user_errors(self, run_id: str) -> pd.DataFrame | None:
        return self._table(run_id, Artifact.USERS)

    def item_errors(self, run_id: str) -> pd.DataFrame | None:
        return self._table(run_id, Artifact.ITEMS)

    def curve(self, run_id: str, name: str, fold: int) -> "pd.Series[float]":
        with self._store.guarded():
            points = self._store.client.get_metric_history(run_id, curve_key(name, fold))
        return pd.Series({point.step: point.value for point in points}, dtype=float).sort_index()

    def _table(self, run_id: str, artifact: Artifact) -> pd.DataFrame | None:
        if (run_id, artifact) not in self._tables:
            client, table = self._store.client, None
            with self._store.guarded(), tempfile.TemporaryDirectory() as scratch:
                if artifact in {file.path for file in client.list_artifacts(run_id)}:
                    table = pd.read_parquet(client.download_artifacts(run_id, artifact, scratch))
            self._tables[run_id, artifact] = table
        return self._tables[run_id, artifact]
