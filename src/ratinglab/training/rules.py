"""Update rules. Each serves dense layers, the whole table and a batch's rows alike.

A rule maps `[weights, *optimizer state]` and a gradient to the next such list.
"""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from ratinglab.data.rows import Floats
from ratinglab.training.network import Tensor

EPSILON = 1e-7
BETA_1, BETA_2 = 0.9, 0.999
RHO = 0.9


class Pace(NamedTuple):
    """The scalars of one step."""

    lr: Tensor
    momentum: Tensor
    weight_decay: Tensor
    count: Tensor  # steps taken, including this one


class Rule(NamedTuple):
    slots: int  # arrays of optimizer state for each array of weights
    apply: Callable[[list[Tensor], Tensor, Pace], list[Tensor]]

    def start(self, weights: Floats) -> list[Tensor]:
        return [tf.constant(weights), *[tf.zeros(weights.shape)] * self.slots]


def _sgd(arrays: list[Tensor], gradient: Tensor, pace: Pace) -> list[Tensor]:
    weights, velocity = arrays
    velocity = pace.momentum * velocity - pace.lr * gradient
    return [_decayed(weights, pace) + velocity, velocity]


def _rmsprop(arrays: list[Tensor], gradient: Tensor, pace: Pace) -> list[Tensor]:
    """Keras 2's rule. Keras 3 moved epsilon under the root, which damps rarely seen rows."""
    weights, square = arrays
    square = RHO * square + (1 - RHO) * gradient * gradient
    return [_decayed(weights, pace) - pace.lr * gradient / (tf.sqrt(square) + EPSILON), square]


def _adam(arrays: list[Tensor], gradient: Tensor, pace: Pace) -> list[Tensor]:
    """Adam as in Keras; with a weight decay, AdamW."""
    weights, mean, square = arrays
    mean += (1 - BETA_1) * (gradient - mean)
    square += (1 - BETA_2) * (gradient * gradient - square)
    lr = pace.lr * tf.sqrt(1 - BETA_2**pace.count) / (1 - BETA_1**pace.count)
    return [_decayed(weights, pace) - lr * mean / (tf.sqrt(square) + EPSILON), mean, square]


def _decayed(weights: Tensor, pace: Pace) -> Tensor:
    """Weight decay, which is 0 except under AdamW.

    SGD still gains by it: XLA runs a bare in-place sum five times slower than a fused one.
    """
    return (1 - pace.lr * pace.weight_decay) * weights


RULES = {
    "sgd": Rule(1, _sgd),
    "rmsprop": Rule(1, _rmsprop),
    "adam": Rule(2, _adam),
    "adamw": Rule(2, _adam),
}
