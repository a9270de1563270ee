"""One search under way: what it has learnt, what it tries next, and when it is done."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import count

from ratinglab.analysis.search.history import Attempt, History, Step
from ratinglab.analysis.search.space import Point
from ratinglab.data.prepared import Prepared
from ratinglab.digest import digest_of
from ratinglab.errors import UserError
from ratinglab.sweep.identity import Job
from ratinglab.sweep.result import Finalist, TrialResult
from ratinglab.sweep.search.plan import Search
from ratinglab.sweep.search.proposer import Proposer
from ratinglab.sweep.search.pruning import Bar, Curve
from ratinglab.tracking.record import Record
from ratinglab.tracking.schema import Outcome, Tag, curve_key

MOST_FAILURES = 5  # in a row; more would only repeat the cause


def search_identity(search: Search, data: Prepared) -> str:
    """A digest of the space, the other settings, the data, the split and the code."""
    probes = sorted({Job.of(trial, data).identity for trial in search.probes})
    return digest_of(search.definition.model_dump(mode="json", exclude={"fixed"}), probes)


@dataclass(frozen=True)
class Candidate:
    """A trial that has been proposed, with the folds that have come back."""

    step: Step
    result: TrialResult
    bar: Bar


class State:
    """Continues `earlier`, whose failed trials are tried anew.

    `curve` fetches a run's series by its key, and is only called if there is a trial to prune.
    """

    def __init__(
        self,
        search: Search,
        data: Prepared,
        earlier: History,
        curve: Callable[[str, str], list[float]],
    ) -> None:
        self._search, self._data, self._fetch_curve = search, data, curve
        self._attempts: list[Attempt] = []
        self.history = replace(earlier, definition=search.definition, attempts=self._attempts)
        self._proposer = Proposer(search.definition, search.defaults, search.probes[0].recipe.seed)
        self._numbers: set[int] = set()
        self._tried: set[str] = set()  # digests of points, and of trials: several points may be one
        self._curves: dict[int, Curve] = {}
        self._failures = 0
        self.exhausted = False
        for attempt in earlier.attempts:
            if attempt.outcome != Outcome.FAILED:
                self._claim(attempt.step)
                self._learn(attempt)
        self.clock = max((attempt.step.clock for attempt in self._attempts), default=0.0)
        self._origin = time.monotonic() - self.clock

    @property
    def failing(self) -> bool:
        return self._failures >= MOST_FAILURES

    def propose(self) -> Candidate | None:
        """The next trial; None once the budget or the space is used up."""
        budget = self._search.budget
        spent = len(self._numbers) >= budget.trials or self.clock >= budget.seconds
        if spent or self.exhausted or self.failing:
            return None
        number = next(free for free in count(1) if free not in self._numbers)
        for point in self._proposer.proposals(number):
            if job := self._untried(point):
                step = Step(number=number, point=point, trial=job.identity)
                self._claim(step)
                return Candidate(step, TrialResult(job), self._bar(job))
        self.exhausted = True
        return None

    def settle(self, candidate: Candidate, tags: Mapping[str, str]) -> tuple[Attempt, Record]:
        """Learn from a trial that has ended. Returns it, and its run for MLflow."""
        result, definition = candidate.result, self._search.definition
        record, train = result.record(tags), result.job.trial.recipe.train
        outcome, cause = result.verdict()
        self.clock = time.monotonic() - self._origin
        step = candidate.step.model_copy(update={"clock": self.clock})
        if train and outcome == Outcome.PRUNED:
            reached = 100 * len(result.folds[1].history) // train.epochs
            step = step.model_copy(update={"reached": reached})
        if train and outcome == Outcome.FINISHED:
            self._curves[step.number] = Curve(record.curves[self._curve_key], train.epochs)
        self._failures = self._failures + 1 if outcome == Outcome.FAILED else 0
        attempt = Attempt(step, outcome, record.metrics, cause or "")
        self._learn(attempt)

        # Under the trial's own identity, the run would stand in for one with a test score.
        record.tags |= {
            Tag.TRIAL: digest_of(self.history.search, step.number),
            Tag.SEARCH: self.history.search,
            Tag.SEARCH_DEFINITION: definition.model_dump_json(),
            Tag.SEARCH_STEP: step.model_dump_json(),
        }
        record.name = f"search {step.number}: {record.name}"
        return attempt, record

    def finalists(self) -> list[Finalist]:
        """The best trials by validation error, as jobs that will score the test part."""
        found = []
        for attempt in self.history.ranked[: self._search.budget.finalists]:
            job = self._job(attempt.step.point)
            scores = {k: v for k, v in attempt.metrics.items() if k.startswith("val_")}
            found.append(Finalist(job.trial, job.data, job.identity, self.history.search, scores))
        return found

    @property
    def _curve_key(self) -> str:
        return curve_key(f"monitored_{self._search.definition.metric}", 1)

    def _job(self, point: Point) -> Job:
        return Job.of(self._search.build(point), self._data)

    def _untried(self, point: Point) -> Job | None:
        if digest_of(point) in self._tried:
            return None
        self._tried.add(digest_of(point))
        try:
            job = self._job(point)
        except UserError:  # Each value was checked, so the model refuses this combination.
            return None
        return None if job.identity in self._tried else job

    def _claim(self, step: Step) -> None:
        self._numbers.add(step.number)
        self._tried |= {digest_of(step.point), step.trial}

    def _learn(self, attempt: Attempt) -> None:
        self._attempts.append(attempt)
        self._proposer.learn(attempt)

    def _bar(self, job: Job) -> Bar:
        definition, train = self._search.definition, job.trial.recipe.train
        if not (definition.prune and train):
            return Bar()
        for attempt in self.history.ranked:
            if attempt.step.number not in self._curves:
                epochs = attempt.step.point.get("train.epochs", train.epochs)
                errors = self._fetch_curve(attempt.run_id, self._curve_key)
                self._curves[attempt.step.number] = Curve(errors, int(str(epochs)))
        return Bar.of(train, definition.metric, list(self._curves.values()))
