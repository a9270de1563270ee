"""Rows for new users, from a few ratings each and with the rest of the model held still.

A user's row is the most probable one under the `Prior` and Gaussian noise. Gauss-Newton steps find
it, with slopes taken through the model's own formula, so this serves any model. Where the formula
is linear in the row, the first step is exact.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from ratinglab.data.rows import Floats, Rows
from ratinglab.models.base import Model
from ratinglab.serving.prior import Prior
from ratinglab.training.fallback import DAMPING, Fallback
from ratinglab.training.network import Embedded, Network, Tensor
from ratinglab.training.predictor import Predictor

Doubles = NDArray[np.float64]

BLOCK = 32  # ratings in one call of the compiled program, whose shape so never changes
STEPS = 20
SETTLED = 0.02  # a step this short, in deviations of the prior, ends the search


def fold_in(predictor: Predictor, prior: Prior, rows: Rows) -> Predictor:
    """A predictor for the users of `rows` in place of the trained ones.

    `rows` are sorted by user, and hold only trained items. A user without any gets the fallback.
    """
    working, old = predictor.scale.to_working(rows), predictor.n_users
    item_rows, fallback = predictor.weights.table[old:], predictor.fallback
    # Spare rows, so that requests with like numbers of users share their compiled programs.
    size = 1 << (rows.n_users - 1).bit_length()
    table = np.concatenate([np.zeros((size, item_rows.shape[1]), np.float32), item_rows])
    starts = np.searchsorted(rows.user, np.arange(size + 1))
    for user in np.flatnonzero(np.diff(starts)):
        own = working[starts[user] : starts[user + 1]]
        table[user] = _most_probable(predictor, prior, item_rows[own.item], own.rating)

    counts = np.diff(starts).astype(np.int32)
    sums = np.bincount(rows.user, working.rating - predictor.weights.mean, size)
    fallback = Fallback(
        np.concatenate([counts, fallback.counts[old:]]),
        np.concatenate([sums / (counts + DAMPING), fallback.offsets[old:]], dtype=np.float32),
    )
    weights = replace(predictor.weights, table=table)
    return replace(predictor, weights=weights, fallback=fallback, n_users=size)


def _most_probable(predictor: Predictor, prior: Prior, items: Floats, rating: Floats) -> Doubles:
    """Minimise `|z|² + |error / noise|²`. A step that does not lower it is halved."""
    blocks = np.pad(items, ((0, -len(items) % BLOCK), (0, 0))).reshape(-1, BLOCK, items.shape[1])
    program, network = _compiled(predictor.model), predictor.tensors[1]
    tensors = [tf.constant(block) for block in blocks]

    best, lowest, step = np.zeros(len(prior.axes)), np.inf, np.zeros(len(prior.axes))
    for _ in range(STEPS):
        z = best + step
        row = tf.constant((prior.centre + z @ prior.axes).astype(np.float32))
        found = np.concatenate([program(network, row, block).numpy() for block in tensors])
        error = (rating - found[: len(rating), 0]) / prior.noise
        if (loss := z @ z + error @ error) < lowest:
            slopes = found[: len(rating), 1:] @ prior.axes.T / prior.noise
            best, lowest, step = z, loss, _ridge(slopes, error + slopes @ z) - z
        else:
            step /= 2
        if not np.linalg.norm(step) > SETTLED:
            break
    return prior.centre + (best + step) @ prior.axes


def _ridge(a: Doubles, b: Doubles) -> Doubles:
    """The `z` that minimises `|z|² + |a z - b|²`, through the smaller of its two systems."""
    count, width = a.shape
    if count < width:
        return np.asarray(a.T @ np.linalg.solve(a @ a.T + np.eye(count), b))
    return np.asarray(np.linalg.solve(a.T @ a + np.eye(width), a.T @ b))


@lru_cache(maxsize=32)
def _compiled(model: Model) -> Callable[..., Tensor]:
    def linearise(network: tuple[Any, ...], row: Tensor, items: Tensor) -> Tensor:
        """For each item, the prediction and then its slope in each coordinate of the user's row."""
        rows = tf.tile(row[None], [BLOCK, 1])
        with tf.GradientTape() as tape:
            tape.watch(rows)
            values = model.formula(Network(*network), Embedded.of(rows), Embedded.of(items))
        return tf.concat([values, tape.gradient(values, rows, unconnected_gradients="zero")], 1)

    program: Callable[..., Tensor] = tf.function(linearise, jit_compile=True, autograph=False)
    return program
