"""What a running sweep shows: a bar on a terminal, a line for each trial in a log."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from rich import progress
from rich.console import Console

if TYPE_CHECKING:
    from ratinglab.sweep.identity import Job
    from ratinglab.tracking.record import Summary


class Progress:
    """Everything that a sweep prints goes through `console`, which never reads text as markup."""

    def __init__(self, quiet: bool = False) -> None:
        self.console = Console(markup=False, highlight=False, emoji=False, quiet=quiet)
        self._bar = progress.Progress(
            progress.BarColumn(),
            progress.TextColumn("{task.description}"),
            console=self.console,
            transient=True,
            refresh_per_second=2,
            disable=not (self.console.is_terminal or self.console.is_jupyter),
        )
        self._task = self._bar.add_task("")
        self._trials = self._trials_done = self._folds = self._folds_done = 0
        self._first_fold = 0.0

    def say(self, text: str) -> None:
        self.console.print(text, soft_wrap=True)

    @contextmanager
    def running(self, jobs: "Sequence[Job]", workers: int) -> Iterator[None]:
        self._trials, self._folds = len(jobs), sum(job.data.folds for job in jobs)
        self._trials_done = self._folds_done = 0
        self.say(
            f"Running {counted(self._trials, 'trial')} ({counted(self._folds, 'fit')}) "
            f"on {counted(workers, 'worker')}."
        )
        self._show()
        with self._bar:
            yield

    def fold_done(self) -> None:
        self._folds_done += 1
        if self._folds_done == 1:
            self._first_fold = time.monotonic()
        self._show()

    def trial_done(self, summary: "Summary") -> None:
        self._trials_done += 1
        self._show()
        if self._bar.disable:
            score = f"MAE {summary.metrics['mae']:.4f}" if summary.metrics else summary.outcome
            self.say(f"[{self._status()}] {summary.name}: {score}")

    def _show(self) -> None:
        done, total = self._folds_done, self._folds
        self._bar.update(self._task, description=self._status(), completed=done, total=total)

    def _status(self) -> str:
        status = f"{self._trials_done}/{self._trials} trials"
        if self._folds_done < 2:  # The first fold also waits for start-up, so it sets no pace.
            return status
        pace = (time.monotonic() - self._first_fold) / (self._folds_done - 1)
        return f"{status}, {timedelta(seconds=round(pace * (self._folds - self._folds_done)))} left"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
