"""From planned searches to their results."""

from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

from ratinglab.sweep.launch import prepare_jobs
from ratinglab.sweep.pool import Pool
from ratinglab.sweep.progress import Progress
from ratinglab.sweep.search.plan import Tuning
from ratinglab.workspace import Workspace

if TYPE_CHECKING:
    from ratinglab.sweep.search.runner import Tuned


def tune(tuning: Tuning, pool: Pool, workspace: Workspace, progress: Progress) -> "Tuned":
    """Prepare the data, then run whatever the searches still lack.

    The slow imports come late, so that they overlap with those of the pool's first worker.
    """
    for notice in tuning.sweep.notices:
        progress.say(f"Notice: {notice}.")
    data = []
    for _, group in groupby(tuning.searches, lambda s: (s.probes[0].dataset, s.probes[0].split)):
        searches = list(group)
        probes = [trial for search in searches for trial in search.probes]
        jobs = prepare_jobs(replace(tuning.sweep, trials=probes), workspace, progress)
        data += [jobs[0].data] * len(searches)
    from ratinglab.sweep.search.runner import run_searches

    return run_searches(tuning, data, pool, workspace, progress)
