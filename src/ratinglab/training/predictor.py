"""A fitted model: the one way from pairs to predictions, in training, scoring and serving."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from ratinglab.data.rows import Floats, Indices
from ratinglab.models.base import Model, Weights
from ratinglab.training.fallback import Fallback
from ratinglab.training.network import Embedded, Network, Tensor
from ratinglab.training.recipe import CURVES
from ratinglab.training.scale import Scale

# Pairs go through in blocks that stay in the processor's cache. The shape never changes, so one
# compilation serves any number of pairs, and a pair's result does not depend on its company.
BLOCK, BLOCKS = 256, 128


@dataclass(frozen=True)
class Predictor:
    """Users and items are given by index; -1 stands for an id outside the dataset."""

    model: Model
    activation: str
    weights: Weights
    fallback: Fallback
    scale: Scale
    n_users: int

    def predict(self, user: Indices, item: Indices, *, clip: bool = True) -> Floats:
        """Predicted ratings on the dataset's scale."""
        item = self._item_rows(item)
        values = self._formula(np.maximum(user, 0), np.maximum(item, 0))
        cold = ~(self.fallback.seen(user) & self.fallback.seen(item))
        offsets = self.fallback.offset(user[cold]) + self.fallback.offset(item[cold])
        values[cold] = self.weights.mean + offsets
        values = self.scale.from_working(values)
        return values.clip(*self.scale) if clip else values

    def known(self, user: Indices, item: Indices) -> NDArray[np.bool_]:
        """Which pairs the model itself predicts; the rest get the fallback."""
        return self.fallback.seen(user) & self.fallback.seen(self._item_rows(item))

    @cached_property
    def tensors(self) -> tuple[Tensor, tuple[Any, ...]]:
        """The table, and the arguments of a `Network` without dropout."""
        dense = {name: tf.constant(array) for name, array in self.weights.dense.items()}
        constants = tf.constant(self.weights.mean), tf.constant(CURVES[self.activation])
        return tf.constant(self.weights.table), (dense, *constants)

    def _item_rows(self, item: Indices) -> Indices:
        return np.where(item >= 0, item + self.n_users, item)

    def _formula(self, user: Indices, item: Indices) -> Floats:
        program = _compiled(self.model)
        values = np.empty(len(user), np.float32)
        for start in range(0, len(user), BLOCK * BLOCKS):
            part = slice(start, start + BLOCK * BLOCKS)
            count = len(user[part])
            ids = np.zeros((2, BLOCKS * BLOCK), np.int32)
            ids[:, :count] = user[part], item[part]
            blocks = tf.constant(ids.reshape(2, BLOCKS, BLOCK))
            values[part] = program(*self.tensors, blocks, tf.constant(count)).numpy().flat[:count]
        return values


@lru_cache(maxsize=32)
def _compiled(model: Model) -> Callable[..., Tensor]:
    def score(table: Tensor, network: tuple[Any, ...], ids: Tensor, count: Tensor) -> Tensor:
        def body(at: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
            user, item = (Embedded.of(tf.gather(table, ids[side, at])) for side in (0, 1))
            block = model.formula(Network(*network), user, item)
            return at + 1, tf.tensor_scatter_nd_update(values, [[at]], tf.transpose(block))

        start = 0, tf.zeros([BLOCKS, BLOCK])
        return tf.while_loop(lambda at, _: at * BLOCK < count, body, start)[1]

    program: Callable[..., Tensor] = tf.function(score, jit_compile=True, autograph=False)
    return program
