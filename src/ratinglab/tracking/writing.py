"""Writing a trial to MLflow, and finding the trials that it already holds."""

import json
from collections.abc import Collection
from pathlib import Path

from mlflow.entities import Dataset, DatasetInput, Experiment, InputTag, Metric, Param

from ratinglab.tracking.record import Input, Record, Summary
from ratinglab.tracking.schema import Outcome, Tag
from ratinglab.tracking.store import Store


def write_run(store: Store, experiment: Experiment, record: Record, artifacts: Path | None) -> str:
    """Store one run and return its id. Its status comes last: until then it does not count."""
    client, when = store.client, record.ended
    metrics = [Metric(key, value, when, 0) for key, value in record.metrics.items()]
    for key, values in record.curves.items():
        metrics += [Metric(key, value, when, epoch) for epoch, value in enumerate(values, 1)]
    with store.guarded():
        run = client.create_run(experiment.experiment_id, record.started, record.tags, record.name)
        run_id: str = run.info.run_id
        client.log_batch(run_id, metrics, [Param(*pair) for pair in record.params.items()])
        if record.inputs:
            client.log_inputs(run_id, [_dataset_input(each) for each in record.inputs])
        if artifacts:
            client.log_artifacts(run_id, str(artifacts))
        spoilt = record.tags[Tag.OUTCOME] in (Outcome.DIVERGED, Outcome.FAILED)
        client.set_terminated(run_id, "FAILED" if spoilt else "FINISHED", when)
    return run_id


def settled_trials(
    store: Store, experiment: Experiment, wanted: Collection[str]
) -> dict[str, Summary]:
    """The latest complete run of each wanted trial, unless it failed.

    Divergence would only happen again, but a failure may have been the machine's. Runs of the
    remaining trials whose writing was cut short are marked as killed.
    """
    latest: dict[str, Summary] = {}
    interrupted = []
    for run in store.runs(experiment):
        trial = run.data.tags.get(Tag.TRIAL)
        if trial not in wanted:
            continue
        if run.info.status in ("FINISHED", "FAILED"):
            latest.setdefault(trial, Summary.of(run.info.run_name, run.data, run.info.run_id))
        elif run.info.status == "RUNNING":
            interrupted.append((trial, run.info.run_id))
    settled = {trial: run for trial, run in latest.items() if run.outcome != Outcome.FAILED}
    with store.guarded():
        for trial, run_id in interrupted:
            if trial not in settled:
                store.client.set_terminated(run_id, "KILLED")
    return settled


def _dataset_input(given: Input) -> DatasetInput:
    web = given.source.startswith(("http://", "https://"))
    kind, source = ("http", {"url": given.source}) if web else ("local", {"uri": given.source})
    profile = json.dumps(given.profile)
    dataset = Dataset(given.name, given.digest, kind, json.dumps(source), profile=profile)
    return DatasetInput(dataset, [InputTag("mlflow.data.context", given.context)])
