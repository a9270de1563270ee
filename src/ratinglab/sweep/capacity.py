"""How many workers the cores and the memory allow."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import loky
import psutil

from ratinglab.errors import UserError
from ratinglab.models.base import GradientModel, SolvedModel
from ratinglab.sweep.identity import Job

_TENSORFLOW = 700 << 20  # an idle worker
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def check_memory(job: Job) -> None:
    """Refuse a trial that would not fit in this machine's memory even on its own."""
    if (needed := bytes_needed(job)) > _total_memory():
        raise UserError(
            f"'{job.trial.name()}' needs about {needed / 1e9:,.0f} GB of memory and this machine "
            f"has {_total_memory() / 1e9:,.0f} GB; make the model or train.batch_size smaller"
        )


def count_workers(jobs: Sequence[Job], asked: int | None) -> int:
    """The number of workers to start: never more than there are folds to fit."""
    free = min(psutil.virtual_memory().available, _total_memory())
    allowed = max(1, min(loky.cpu_count(), free // max(map(bytes_needed, jobs))))
    return int(min(asked or allowed, sum(job.data.folds for job in jobs)))


def bytes_needed(job: Job) -> int:
    """An estimate of one worker's peak memory while it fits a fold."""
    recipe, rows = job.trial.recipe, job.data.rows
    model, ids = recipe.model, rows.n_users + rows.n_items
    needed = _TENSORFLOW + 50 * len(rows)
    if isinstance(model, SolvedModel):
        needed += model.memory(len(rows), ids)
    if isinstance(model, GradientModel) and recipe.train:
        layers = model.layers().values()
        weights = ids * (model.embedding + 1) + sum((n + 1) * units for n, units in layers)
        per_rating = 2 * model.embedding + sum(units for _, units in layers)
        # Weights and two slots, before and after an epoch, a gradient and the copies that are kept.
        needed += 4 * (10 * weights + 8 * per_rating * min(recipe.train.batch_size, len(rows)))
    return needed


@cache
def _total_memory() -> int:
    machine = psutil.virtual_memory().total
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    return min(machine, int(limit)) if limit.isdigit() else machine
