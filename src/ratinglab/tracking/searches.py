"""Searches in MLflow. Their runs are all that is stored, so they are all that resuming needs."""

import json
from collections import defaultdict

from mlflow.entities import Experiment, Run

from ratinglab.analysis.search.history import FORMAT, Attempt, Definition, History, Step
from ratinglab.errors import UserError
from ratinglab.tracking.schema import Tag
from ratinglab.tracking.store import Store

_IDENTITY = {"data_digest": Tag.DATA, "split_digest": Tag.SPLIT, "code_digest": Tag.CODE}
_FACTS = {"command": Tag.COMMAND, "data_summary": Tag.DATA_SUMMARY}


def search_runs(store: Store, experiment: Experiment, search: str | None = None) -> list[Run]:
    """The runs of one search, or of all, newest first."""
    condition = "!= ''" if search is None else f"= '{search}'"
    return list(store.runs(experiment, f"tags.`{Tag.SEARCH}` {condition}"))


def histories(runs: list[Run]) -> list[History]:
    """Each search among `runs`, oldest first. Of several runs of one number the latest counts."""
    by_search: defaultdict[str, list[Run]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.info.end_time or 0):
        if run.info.status in ("FINISHED", "FAILED"):
            by_search[run.data.tags[Tag.SEARCH]].append(run)
    return [_history(search, own) for search, own in by_search.items()]


def mark_interrupted(store: Store, runs: list[Run]) -> None:
    """Close the runs whose writing was cut short."""
    with store.guarded():
        for run in runs:
            if run.info.status == "RUNNING":
                store.client.set_terminated(run.info.run_id, "KILLED")


def read_curve(store: Store, run_id: str, key: str) -> list[float]:
    with store.guarded():
        points = store.client.get_metric_history(run_id, key)
    return [point.value for point in sorted(points, key=lambda point: point.step)]


def _history(search: str, runs: list[Run]) -> History:
    latest = runs[-1].data
    stored = json.loads(latest.tags[Tag.SEARCH_DEFINITION])
    if stored["format"] > FORMAT:
        raise UserError(
            f"search {search} is stored in format {stored['format']}, and this ratinglab reads "
            f"up to {FORMAT}; upgrade ratinglab"
        )
    attempts = {attempt.step.number: attempt for attempt in map(_attempt, runs)}
    identity = {key: latest.params[key] for key in ("dataset", "protocol")}
    return History(
        search=search,
        definition=Definition.model_validate(stored),
        attempts=[attempts[number] for number in sorted(attempts)],
        identity=identity | {key: latest.tags[tag] for key, tag in _IDENTITY.items()},
        facts={key: latest.tags.get(tag, "") for key, tag in _FACTS.items()},
    )


def _attempt(run: Run) -> Attempt:
    tags = run.data.tags
    step = Step.model_validate_json(tags[Tag.SEARCH_STEP])
    cause = tags.get(Tag.CAUSE, "")
    return Attempt(step, tags[Tag.OUTCOME], run.data.metrics, cause, run.info.run_id)
