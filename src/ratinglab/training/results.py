"""What training hands back. Nothing here imports TensorFlow."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.rows import Floats


class Errors(NamedTuple):
    mae: float
    rmse: float

    @classmethod
    def between(cls, predicted: Floats, rating: Floats) -> "Errors":
        error = predicted.astype(np.float64) - rating
        return cls(float(np.abs(error).mean()), float(np.sqrt(np.square(error).mean())))


class Epoch(NamedTuple):
    """One point of the learning curves, in the dataset's own ratings."""

    train_rmse: float
    monitored_mae: float
    monitored_rmse: float


class DivergedError(Exception):
    """Training ran away. This is a finding about the settings, not a fault."""

    def __init__(self, cause: str, history: list[Epoch]) -> None:
        super().__init__(cause)
        self.history = history


@dataclass(frozen=True)
class FoldResult:
    """One fit, scored. A fit that diverged has only `history` and `diverged`."""

    history: list[Epoch]
    scores: dict[str, float] = field(default_factory=dict)
    # [3, users + items]: scored ratings, and the sums of their absolute and squared errors.
    error_sums: NDArray[np.float64] | None = None
    diverged: str | None = None
    pruned: bool = False  # a search gave it up early
