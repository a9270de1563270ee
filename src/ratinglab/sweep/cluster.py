"""Fitting folds on an existing Ray cluster.

Only fitting happens there. The command's own process reads the data and writes to MLflow, so the
nodes need neither a shared disk nor MLflow's credentials.
"""

import logging
import os
import socket
import sys
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from ratinglab.data.prepared import Prepared
from ratinglab.data.rows import Rows
from ratinglab.environment import import_tensorflow
from ratinglab.errors import UserError
from ratinglab.sweep import worker
from ratinglab.sweep.identity import Job, own_classes, training_code
from ratinglab.training.results import FoldResult

# A fit is tried again this often when its process or its node dies.
RETRIES = 5


@dataclass(frozen=True)
class Shipped:
    """What fitting needs of a `Prepared`. Ray keeps one copy on each node, in shared memory."""

    rows: Rows
    scale: tuple[float, float]
    all_roles: list[NDArray[np.int8]]

    @classmethod
    def of(cls, data: Prepared) -> Self:
        return cls(data.rows, data.scale, [data.roles(fold) for fold in range(data.folds)])

    def roles(self, fold: int) -> NDArray[np.int8]:
        return self.all_roles[fold]


class Cluster:
    """A connection to Ray that stands in for the local `Pool`."""

    def __init__(self, address: str) -> None:
        """`address` is HOST:PORT, or "auto": RAY_ADDRESS, else the cluster on this machine."""
        try:
            import ray
        except ImportError:
            raise UserError(
                "hydra/launcher=ray needs Ray: install the project's [ray] extra"
            ) from None
        if address == "auto":
            address = os.environ.get("RAY_ADDRESS") or address
        try:
            if address != "auto":  # Ray itself would keep trying for minutes.
                place = urlsplit(address if "//" in address else f"//{address}")
                socket.create_connection((place.hostname, place.port or 6379), timeout=10).close()
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, ValueError) as error:
            raise UserError(f"cannot reach a Ray cluster at {address}: {error}") from None
        self._ray: Any = ray
        self._fit = ray.remote(num_cpus=1, max_retries=RETRIES)(_fit_on_node)
        self._shipped: dict[str, Any] = {}
        self._feeders = ThreadPoolExecutor()

    def size_for(self, jobs: Sequence[Job], asked: int | None) -> int:
        """Keep `asked` fits in flight, or else one for each of the cluster's cores."""
        cores = int(self._ray.cluster_resources().get("CPU", 0))
        size = min(asked or max(cores, 1), sum(job.data.folds for job in jobs))
        self._feeders = ThreadPoolExecutor(size)
        return size

    def fit_fold(self, job: Job, fold: int) -> Future[FoldResult]:
        if job.data.split_digest not in self._shipped:
            self._shipped[job.data.split_digest] = self._ray.put(Shipped.of(job.data))
        for kind in own_classes(type(job.trial.recipe.model)):  # The nodes do not have its file.
            cloudpickle.register_pickle_by_value(sys.modules[kind.__module__])
        recipe, data = cloudpickle.dumps(job.trial.recipe), self._shipped[job.data.split_digest]
        return self._feeders.submit(
            lambda: self._ray.get(self._fit.remote(training_code(), recipe, data, fold))
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._feeders.shutdown(wait=False, cancel_futures=True)
        self._ray.shutdown()


def _fit_on_node(code: str, recipe: bytes, data: Shipped, fold: int) -> FoldResult:
    if code != training_code():
        raise UserError(f"node {socket.gethostname()} has another version of ratinglab installed")
    if "tensorflow" not in sys.modules:
        os.environ.update(worker.environment())
        import_tensorflow()
    from ratinglab.training.protocols import evaluate_fold

    return evaluate_fold(cloudpickle.loads(recipe), data, fold)
