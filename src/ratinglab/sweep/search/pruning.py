"""When to give a trial up.

A trial is pruned once its best validation error so far is behind the median finished trial at the
same stage, and behind each of the best few too. The second condition spares slow starters, such as
high learning rates on a falling schedule, whenever their kind has ended up in front.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ratinglab.training.recipe import Train
from ratinglab.training.results import Epoch

ENOUGH_FINISHED = 5
LEADERS = 3
LONGEST_GRACE = 5  # epochs


@dataclass(frozen=True)
class Curve:
    """A finished trial's validation error in each epoch that it ran, and how many it could run."""

    errors: Sequence[float]
    epochs: int


@dataclass(frozen=True)
class Bar:
    """The error to have reached by each epoch. It travels to the worker with the trial."""

    metric: str = "rmse"
    heights: Sequence[float] = ()

    @classmethod
    def of(cls, train: Train | None, metric: str, finished: Sequence[Curve]) -> "Bar":
        if train is None or len(finished) < ENOUGH_FINISHED:
            return cls()
        epochs = np.arange(1, train.epochs)  # After the last epoch there is nothing to save.
        stages = []
        for curve in sorted(finished, key=lambda curve: min(curve.errors)):
            # A falling learning rate makes the stage a share of the epochs, not a count.
            at = epochs * (curve.epochs / train.epochs if train.schedule == "linear" else 1)
            best = np.minimum.accumulate(curve.errors)
            stages.append(np.interp(at, np.arange(1, len(best) + 1), best))
        heights = np.maximum(np.median(stages, axis=0), np.max(stages[:LEADERS], axis=0))
        heights[epochs < min(max(math.ceil(train.epochs / 3), 2), LONGEST_GRACE)] = np.inf
        return cls(metric, heights.tolist())

    def __call__(self, history: list[Epoch]) -> bool:
        """Whether a trial with this history is behind."""
        if len(history) > len(self.heights):
            return False
        best: float = min(getattr(epoch, f"monitored_{self.metric}") for epoch in history)
        return best > self.heights[len(history) - 1]
