"""Gradient descent on one model, an epoch at a time."""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from ratinglab.data.rows import Rows
from ratinglab.models.base import Weights
from ratinglab.training.dropout import dropout_constants
from ratinglab.training.recipe import CURVES, Recipe
from ratinglab.training.rules import RULES
from ratinglab.training.steps import Batches, Knobs, State, compiled_steps

# Ratings handed to the compiled loop in one call, which bounds the memory for batches.
CHUNK = 1 << 22


class Engine:
    """Trains from `start` on `rows`, whose ratings are on the working scale."""

    def __init__(self, recipe: Recipe, rows: Rows, start: Weights) -> None:
        optimizer, train, activation = recipe.optimizer, recipe.train, recipe.activation
        if optimizer is None or train is None:
            raise ValueError(f"model {recipe.model.name} needs optimizer and train settings")
        paper = recipe.protocol == "paper"
        rule = RULES[optimizer.name]
        self._steps = compiled_steps(
            recipe.model, rule, whole_table=paper, clip=train.clip is not None
        )
        self._rows = rows
        self._mean = start.mean
        self._shuffler = None if paper else np.random.default_rng([recipe.seed, 1])

        self._size = min(train.batch_size, len(rows))
        steps = math.ceil(len(rows) / self._size)
        self._capacity = min(_rounded_up(steps), CHUNK // self._size)

        numbers = {
            "mean": start.mean,
            "curve": CURVES[activation.name],
            "dropout": dropout_constants(activation.dropout_kind, recipe.dropout),
            "lr": optimizer.lr,
            "lr_slope": 1 / (steps * train.epochs) if train.schedule == "linear" else 0,
            "momentum": getattr(optimizer, "momentum", 0),
            "weight_decay": getattr(optimizer, "weight_decay", 0),
            "table_l2": train.l2,
            "dense_l2": activation.l2,
            "clip": train.clip or 0,
        }
        self._knobs = Knobs(
            seed=tf.constant(recipe.seed, tf.uint32),
            **{name: tf.constant(value, tf.float32) for name, value in numbers.items()},
        )

        def with_slots(array: Any) -> list[Any]:
            return [tf.constant(array), *[tf.zeros(array.shape)] * rule.slots]

        dense = {name: with_slots(array) for name, array in start.dense.items()}
        self._state = State(with_slots(start.table), dense, tf.constant(0))

    def epoch(self) -> float:
        """Train on every rating once. Returns the RMSE that the batches met, dropout included."""
        count, chunk = len(self._rows), self._capacity * self._size
        order = np.arange(count, dtype=np.int32)
        if self._shuffler:
            self._shuffler.shuffle(order)
        squared = 0.0
        for start in range(0, count, chunk):
            batches = self._batches(order[start : start + chunk])
            self._state, total = self._steps(self._state, batches, self._knobs)
            squared += float(total)
        return math.sqrt(squared / count)

    def weights(self) -> Weights:
        """The current weights, as read-only views that later epochs leave alone."""
        dense = {name: _view(arrays[0]) for name, arrays in self._state.dense.items()}
        return Weights(_view(self._state.table[0]), self._mean, dense)

    def _batches(self, chosen: Any) -> Batches:
        # Padding carries no weight, and names no row that the last batch does not hold anyway.
        rows = self._rows[np.pad(chosen, (0, self._capacity * self._size - len(chosen)), "edge")]
        columns = rows.user, rows.item + rows.n_users, rows.rating
        user, item, rating = (tf.constant(x.reshape(-1, self._size)) for x in columns)
        return Batches(user, item, rating, tf.constant(len(chosen)))


def _rounded_up(steps: int) -> int:
    """The next number with three significant bits, so that folds share one compiled shape."""
    unit = 1 << max(steps.bit_length() - 3, 0)
    return math.ceil(steps / unit) * unit


def _view(tensor: Any) -> Any:
    return np.asarray(memoryview(tensor))
