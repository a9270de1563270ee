"""Running searches: each keeps every worker busy, and then all their finalists are scored."""

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from filelock import FileLock, Timeout
from mlflow.entities import Experiment

from ratinglab.analysis.search.history import Attempt, History
from ratinglab.data.prepared import Prepared
from ratinglab.digest import digest_of
from ratinglab.errors import UserError
from ratinglab.sweep.identity import Job
from ratinglab.sweep.pool import Pool
from ratinglab.sweep.progress import Progress
from ratinglab.sweep.result import TrialResult, command_tags
from ratinglab.sweep.runner import run_jobs
from ratinglab.sweep.search import messages
from ratinglab.sweep.search.plan import Search, Tuning
from ratinglab.sweep.search.pruning import Bar
from ratinglab.sweep.search.state import Candidate, State, search_identity
from ratinglab.sweep.search.worker import try_fold
from ratinglab.tracking.outbox import Outbox
from ratinglab.tracking.record import Record, Summary
from ratinglab.tracking.schema import Outcome
from ratinglab.tracking.searches import histories, mark_interrupted, read_curve, search_runs
from ratinglab.tracking.store import Store, StoreError
from ratinglab.training.results import FoldResult
from ratinglab.workspace import Workspace


@dataclass(frozen=True)
class Tuned:
    """What the searches have tried, and how their finalists ended."""

    histories: list[History]
    finalists: list[Summary]

    @property
    def failed(self) -> bool:
        """Whether a trial failed, or a search has nothing to show."""
        outcomes = [attempt.outcome for history in self.histories for attempt in history.attempts]
        outcomes += [finalist.outcome for finalist in self.finalists]
        return Outcome.FAILED in outcomes or not all(h.ranked for h in self.histories)


def run_searches(
    tuning: Tuning,
    data: Sequence[Prepared],
    pool: Pool,
    workspace: Workspace,
    progress: Progress,
) -> Tuned:
    """Bring each search up to its budget. `data` holds the split of each."""
    sweep = tuning.sweep
    store = Store.open(workspace, create=True)
    experiment = store.experiment(sweep.experiment, create=True)
    outbox = Outbox(store, experiment)
    outbox.flush()
    if outbox.trouble:
        raise outbox.trouble

    searches = list(zip(tuning.searches, data, strict=True))
    # A search's last probe has its largest sizes.
    largest = [[Job.of(one.probes[-1], split)] * one.budget.trials for one, split in searches]
    pool.size_for([job for jobs in largest for job in jobs], sweep.workers)
    runner = _Runner(pool, outbox, command_tags(sweep.command, workspace.root), progress)
    states = []
    for search, split in searches:
        with _resumed(search, split, store, experiment) as state:
            progress.say(messages.opening(search, state.history, pool.size))
            runner.run(state, search)
        progress.say(messages.closing(state))
        states.append(state)

    jobs = list({job.identity: job for state in states for job in state.finalists()}.values())
    summaries = []
    if jobs:
        progress.say("Scoring the finalists on the test part.")
        final = replace(sweep, trials=[job.trial for job in jobs])
        summaries = run_jobs(final, jobs, pool, workspace, progress)
    return Tuned([state.history for state in states], summaries)


@contextmanager
def _resumed(
    search: Search, data: Prepared, store: Store, experiment: Experiment
) -> Iterator[State]:
    """The search as MLflow holds it, kept from this workspace's other commands meanwhile."""
    identity = search_identity(search, data)
    lock = FileLock(store.workspace.state / f"search-{digest_of(experiment.name, identity)}.lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        model = search.definition.model
        raise UserError(f"another command is running this search of {model}") from None
    with held:
        runs = search_runs(store, experiment, identity)
        mark_interrupted(store, runs)
        (earlier,) = histories(runs) or [History(identity, search.definition, [])]
        yield State(search, data, earlier, partial(read_curve, store))


@dataclass(frozen=True)
class _Runner:
    pool: Pool
    outbox: Outbox
    tags: dict[str, str]
    progress: Progress

    def run(self, state: State, search: Search) -> None:
        for attempt, record, result in self._results(state):
            self.outbox.send(record, result.describe_in)
            self.progress.say(messages.line(attempt, state.history, search.budget))
        if self.outbox.trouble:
            self.outbox.flush()
        if self.outbox.trouble:
            raise StoreError(
                f"{self.outbox.trouble}; the search's trials are kept on disk, and the same "
                "command will deliver them"
            )

    def _results(self, state: State) -> Iterator[tuple[Attempt, Record, TrialResult]]:
        """Each trial as it ends. Its worker has the next one before it is written to MLflow."""
        running: dict[Future[FoldResult], Candidate] = {}

        def start(candidate: Candidate) -> None:
            job, fold = candidate.result.job, len(candidate.result.folds)
            bar = Bar() if fold else candidate.bar  # The first fold decides for all.
            task = self.pool.submit(try_fold, job.trial.recipe, job.data.folder, fold, bar)
            running[task] = candidate

        def fill() -> None:
            while len(running) < self.pool.size and (candidate := state.propose()):
                start(candidate)

        fill()
        while running:
            task = wait(running, return_when=FIRST_COMPLETED).done.pop()
            candidate = running.pop(task)
            result, fold = candidate.result, len(candidate.result.folds) + 1
            if error := task.exception():
                result.errors[fold] = error
            else:
                result.folds[fold] = task.result()
            if result.verdict()[0] == Outcome.FINISHED and not result.complete:
                start(candidate)
                continue
            ended = state.settle(candidate, self.tags)
            fill()
            yield *ended, result
