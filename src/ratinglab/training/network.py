"""The toolkit that a model's formula is written in."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import tensorflow as tf

from ratinglab.models.base import WORKING_SCALE
from ratinglab.training.dropout import Dropout

Tensor: TypeAlias = Any


class Embedded(NamedTuple):
    """The table rows of some users or items."""

    vector: Tensor  # [..., width]
    bias: Tensor  # [..., 1]

    @classmethod
    def of(cls, rows: Tensor) -> "Embedded":
        return cls(*tf.split(rows, [rows.shape[-1] - 1, 1], axis=-1))


class Repeated(NamedTuple):
    """Vectors that are copies of a few: `copies` is `distinct[index]`."""

    copies: Tensor
    distinct: Tensor
    index: Tensor


class Network:
    """Dense layers, the activation and dropout, bound to one set of weights.

    Attributes:
        weights: The model's dense arrays, by name.
        mean: The mean training rating, a constant.
    """

    def __init__(
        self,
        weights: Mapping[str, Tensor],
        mean: Tensor,
        curve: Tensor,
        dropout: Dropout | None = None,
        repeated: Repeated | None = None,
    ) -> None:
        """`curve` is the activation's (scale, alpha); `dropout` is given only in training.

        A dense layer that is given `repeated.copies` multiplies each distinct vector only once.
        """
        self.weights = weights
        self.mean = mean
        self._curve = curve
        self._dropout = dropout
        self._repeated = repeated

    def dense(self, name: str, *inputs: Tensor) -> Tensor:
        """The layer `name` applied to `inputs` side by side: [..., n] each -> [..., units].

        Each input meets its own block of the kernel, so inputs are never copied together and may
        broadcast against each other.
        """
        *blocks, total = tf.split(self.weights[name], [x.shape[-1] for x in inputs] + [1])
        for x, block in zip(inputs, blocks, strict=True):
            if (repeated := self._repeated) and x is repeated.copies:
                total += tf.gather(repeated.distinct @ block, repeated.index)
            else:
                total += tf.tensordot(x, block, axes=1)
        return total

    def activate(self, x: Tensor) -> Tensor:
        """ReLU, ELU or SELU: one expression, so that all three share compiled code."""
        scale, alpha = self._curve[0], self._curve[1]
        return scale * tf.where(x > 0, x, alpha * (tf.exp(tf.minimum(x, 0.0)) - 1))

    def drop(self, x: Tensor) -> Tensor:
        """Dropout in training, with a fresh mask at each call; `x` itself otherwise."""
        return x if self._dropout is None else self._dropout(x)

    def dot(self, a: Tensor, b: Tensor) -> Tensor:
        """Inner products along the last axis: [..., n], [..., n] -> [..., 1]."""
        return tf.reduce_sum(a * b, axis=-1, keepdims=True)

    def squash(self, x: Tensor) -> Tensor:
        """A sigmoid that spans the rating scale."""
        low, high = WORKING_SCALE
        return low + (high - low) * tf.sigmoid(x)
