"""Running a sweep: only the trials that MLflow does not hold yet, each recorded as it ends."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import as_completed
from functools import partial

from ratinglab.digest import digest_of
from ratinglab.sweep.artifacts import write_artifacts
from ratinglab.sweep.cluster import Cluster
from ratinglab.sweep.identity import Job, training_code
from ratinglab.sweep.pool import Pool
from ratinglab.sweep.progress import Progress
from ratinglab.sweep.result import TrialResult, command_tags
from ratinglab.sweep.trial import Sweep
from ratinglab.tracking.outbox import Outbox
from ratinglab.tracking.record import Summary
from ratinglab.tracking.schema import FORMAT
from ratinglab.tracking.store import Store, StoreError
from ratinglab.tracking.writing import settled_trials
from ratinglab.workspace import Workspace


def run_jobs(
    sweep: Sweep,
    jobs: Sequence[Job],
    pool: Pool | Cluster,
    workspace: Workspace,
    progress: Progress,
) -> list[Summary]:
    """How each job ended, in order, whether it ran now or earlier."""
    store = Store.open(workspace, create=True)
    experiment = store.experiment(sweep.experiment, create=True)
    outbox = Outbox(store, experiment)
    if waiting := outbox.flush():
        progress.say(f"Delivered {len(waiting)} results that were waiting for MLflow.")
    if outbox.trouble:
        raise outbox.trouble
    for name, plan in _plans(sweep, jobs):
        store.add_plan(experiment, name, plan)

    done = {} if sweep.rerun else settled_trials(store, experiment, {job.identity for job in jobs})
    missing = [job for job in jobs if job.identity not in done]
    if done:
        progress.say(
            f"{len(done)} of {len(jobs)} trials are already in experiment '{experiment.name}'; "
            f"{len(missing)} left to run (rerun=true trains all again)."
        )
    if missing:
        tags = command_tags(sweep.command, workspace.root)
        with progress.running(missing, pool.size_for(missing, sweep.workers)):
            for result in _results(missing, pool, progress):
                summary = outbox.send(result.record(tags), partial(write_artifacts, result))
                done[summary.trial] = summary
                progress.trial_done(summary)
    if outbox.trouble:
        done |= {summary.trial: summary for summary in outbox.flush()}
    if outbox.trouble:
        kept = sum(summary.run_id is None for summary in done.values())
        raise StoreError(
            f"{outbox.trouble}; {kept} computed trials are kept in {workspace.state.name}/outbox, "
            "and the same command will deliver them"
        )
    return [done[job.identity] for job in jobs]


def _results(
    jobs: Sequence[Job], pool: Pool | Cluster, progress: Progress
) -> Iterator[TrialResult]:
    """Folds are the unit of work, so that even one trial uses every worker."""
    pending = {}
    for job in jobs:
        result = TrialResult(job)
        for fold in range(job.data.folds):
            pending[pool.fit_fold(job, fold)] = result, fold + 1
    for future in as_completed(pending):
        result, fold = pending.pop(future)
        if error := future.exception():
            result.errors[fold] = error
        else:
            result.folds[fold] = future.result()
        progress.fold_done()
        if result.complete:
            yield result


def _plans(sweep: Sweep, jobs: Sequence[Job]) -> Iterator[tuple[str, dict[str, object]]]:
    """What this sweep sets out to run on each split, so that missing trials can be told."""
    by_split: dict[tuple[str, str], list[Job]] = {}
    for job in jobs:
        by_split.setdefault((job.data.data_digest, job.data.split_digest), []).append(job)
    for (data, split), group in by_split.items():
        trials = [
            {"trial": job.identity, "name": job.trial.name(), "params": job.trial.params()}
            for job in group
        ]
        plan = {
            "format": FORMAT,
            "command": sweep.command,
            "started": int(time.time() * 1000),
            "data": data,
            "split": split,
            "code": training_code(),
            "trials": trials,
        }
        yield digest_of(sorted(job.identity for job in group)), plan
