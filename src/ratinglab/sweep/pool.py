"""Long-lived worker processes, each of which may die without taking the others along."""

import os
import queue
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Self, TypeVar

from loky import BrokenProcessPool, ProcessPoolExecutor

from ratinglab.environment import import_tensorflow
from ratinglab.sweep import worker
from ratinglab.workspace import Workspace

if TYPE_CHECKING:
    from ratinglab.sweep.identity import Job
    from ratinglab.training.results import FoldResult

T = TypeVar("T")

# loky replaces a worker whose memory keeps growing, as it does when a search compiles many shapes.
warnings.filterwarnings("ignore", "A worker (stopped|was restarted) while some jobs", UserWarning)


class WorkerDiedError(Exception):
    """The same task killed two workers in a row."""


class Pool:
    """Runs tasks in submission order on up to `size` workers.

    The first worker starts at once, so that it imports TensorFlow while the parent reads the
    data and opens MLflow. Set `size` before the first task.
    """

    def __init__(self, workspace: Workspace) -> None:
        workspace.state.mkdir(parents=True, exist_ok=True)
        self.size = 1
        self._log = workspace.state / "workers.log"
        self._lock = threading.Lock()
        self._closed = False
        self._workers: list[ProcessPoolExecutor] = []
        self._idle: queue.SimpleQueue[ProcessPoolExecutor] = queue.SimpleQueue()
        self._idle.put(self._start())
        self._feeders: ThreadPoolExecutor | None = None

    def size_for(self, jobs: "Sequence[Job]", asked: int | None) -> int:
        """Set `size` to `asked`, or else to what cores and memory allow."""
        from ratinglab.sweep.capacity import count_workers

        self.size = count_workers(jobs, asked)
        return self.size

    def fit_fold(self, job: "Job", fold: int) -> "Future[FoldResult]":
        return self.submit(worker.run_fold, job.trial.recipe, job.data.folder, fold)

    def submit(self, task: Callable[..., T], *arguments: Any) -> Future[T]:
        if self._feeders is None:
            self._feeders = ThreadPoolExecutor(self.size)
            for _ in range(self.size - 1):
                self._idle.put(self._start())
        return self._feeders.submit(self._run, task, arguments)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
        if self._feeders:
            self._feeders.shutdown(wait=False, cancel_futures=True)
        for executor in self._workers:
            executor.shutdown(kill_workers=True)

    def _run(self, task: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        executor = self._idle.get()
        try:
            for _ in range(2):
                try:
                    result: T = executor.submit(task, *arguments).result()
                    return result
                except BrokenProcessPool:
                    executor = self._start()
            raise WorkerDiedError(
                "two workers died on this trial, as they do when memory runs out; "
                f"try fewer workers=, and see {self._log.parent.name}/{self._log.name}"
            )
        finally:
            self._idle.put(executor)

    def _start(self) -> ProcessPoolExecutor:
        with self._lock:
            if self._closed:
                raise CancelledError
            executor = ProcessPoolExecutor(
                max_workers=1,
                initializer=worker.settle_in,
                initargs=(os.getpid(), self._log),
                env=worker.environment(),
            )
            self._workers.append(executor)
            executor.submit(import_tensorflow)
            return executor
