"""Gradient descent on one model, an epoch at a time."""

import math

import numpy as np
import tensorflow as tf

from ratinglab.data.rows import Rows
from ratinglab.models.base import Weights
from ratinglab.training.batches import Feed
from ratinglab.training.dropout import dropout_constants
from ratinglab.training.recipe import CURVES, Recipe
from ratinglab.training.rules import RULES
from ratinglab.training.steps import Knobs, State, compiled_steps
from ratinglab.training.tables import BatchRows, WholeTable, view


class Engine:
    """Trains from `start` on `rows`, whose ratings are on the working scale."""

    def __init__(self, recipe: Recipe, rows: Rows, start: Weights) -> None:
        optimizer, train, activation = recipe.optimizer, recipe.train, recipe.activation
        if optimizer is None or train is None:
            raise ValueError(f"model {recipe.model.name} needs optimizer and train settings")
        paper = recipe.protocol == "paper"
        rule = RULES[optimizer.name]
        self._table = WholeTable(rule) if paper else BatchRows(rule)
        self._steps = compiled_steps(recipe.model, self._table, clip=train.clip is not None)
        shuffler = None if paper else np.random.default_rng([recipe.seed, 1])
        self._feed = Feed(rows, train.batch_size, shuffler)
        self._count, self._mean = len(rows), start.mean

        steps = self._feed.steps * train.epochs
        numbers = {
            "mean": start.mean,
            "curve": CURVES[activation.name],
            "dropout": dropout_constants(activation.dropout_kind, recipe.dropout),
            "lr": optimizer.lr,
            "lr_slope": 1 / steps if train.schedule == "linear" else 0,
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
        dense = {name: rule.start(array) for name, array in start.dense.items()}
        self._state = State(self._table.start(start.table), dense, tf.constant(0))

    def epoch(self) -> float:
        """Train on every rating once. Returns the RMSE that the batches met, dropout included."""
        squared = 0.0
        for batches in self._feed.epoch():
            self._state, total = self._steps(self._state, batches, self._knobs)
            squared += float(total)
        return math.sqrt(squared / self._count)

    def weights(self) -> Weights:
        """The current weights, which later epochs leave alone."""
        dense = {name: view(arrays[0]) for name, arrays in self._state.dense.items()}
        return Weights(self._table.weights(self._state.table), self._mean, dense)
