"""From a planned sweep to its results."""

from typing import TYPE_CHECKING

from ratinglab.sweep.pool import Pool
from ratinglab.sweep.progress import Progress
from ratinglab.sweep.trial import Sweep
from ratinglab.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from ratinglab.sweep.cluster import Cluster
    from ratinglab.sweep.identity import Job
    from ratinglab.tracking.record import Summary


def launch(
    sweep: Sweep, workspace: Workspace, progress: Progress, frame: "pd.DataFrame | None" = None
) -> "list[Summary]":
    """Prepare the data, from `frame` if there is one, then run whatever is missing.

    The slow imports come after the pool has started, so that they overlap with its own.
    """
    for notice in sweep.notices:
        progress.say(f"Notice: {notice}.")
    with _workers(sweep, workspace) as pool:
        jobs = prepare_jobs(sweep, workspace, progress, frame=frame)
        from ratinglab.sweep.runner import run_jobs

        return run_jobs(sweep, jobs, pool, workspace, progress)


def prepare_jobs(
    sweep: Sweep,
    workspace: Workspace,
    progress: Progress,
    *,
    versioned: bool = False,
    frame: "pd.DataFrame | None" = None,
) -> "list[Job]":
    """The sweep's distinct trials, each with its data read and split."""
    from ratinglab.data.prepare import prepare
    from ratinglab.sweep.capacity import check_memory
    from ratinglab.sweep.identity import Job

    prepared = {}
    jobs: dict[str, Job] = {}
    for trial in sweep.trials:
        key = trial.dataset.model_dump_json(), trial.split.model_dump_json()
        if key not in prepared:
            prepared[key] = prepare(
                trial.dataset,
                trial.split,
                workspace,
                versioned=versioned,
                frame=frame,
                notify=progress.say,
            )
            progress.say("\n".join(prepared[key].summary))
        job = Job.of(trial, prepared[key])
        check_memory(job)
        jobs.setdefault(job.identity, job)
    return list(jobs.values())


def _workers(sweep: Sweep, workspace: Workspace) -> "Pool | Cluster":
    if sweep.ray_address is None:
        return Pool(workspace)
    from ratinglab.sweep.cluster import Cluster

    return Cluster(sweep.ray_address)
