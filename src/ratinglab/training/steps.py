"""Many training steps as one XLA program.

Whatever a sweep usually varies (learning rate, momentum, dropout, L2, the activation) is a tensor,
so a worker compiles once for each model, update rule and shape of data.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import tensorflow as tf

from ratinglab.models.base import Model
from ratinglab.training.batches import Batches
from ratinglab.training.dropout import Dropout
from ratinglab.training.network import Embedded, Network, Repeated, Tensor
from ratinglab.training.rules import Pace
from ratinglab.training.tables import Table


class Knobs(NamedTuple):
    """The run-time values of one fit."""

    mean: Tensor
    curve: Tensor
    dropout: Tensor
    seed: Tensor
    lr: Tensor
    lr_slope: Tensor  # the share of `lr` that each step takes off
    momentum: Tensor
    weight_decay: Tensor
    table_l2: Tensor
    dense_l2: Tensor
    clip: Tensor


class State(NamedTuple):
    """Weights with their optimizer state."""

    table: list[Tensor]  # as its `Table` stores it
    dense: dict[str, list[Tensor]]  # each as `[weights, *slots]`
    step: Tensor


Steps = Callable[[State, Batches, Knobs], tuple[State, Tensor]]


@lru_cache(maxsize=32)
def compiled_steps(model: Model, table: Table, *, clip: bool) -> Steps:
    """A program that trains on every batch, and returns the new state and the summed squared error.

    `clip` says whether to limit the gradient's global norm.
    """

    def step(state: State, batches: Batches, at: Tensor, knobs: Knobs) -> tuple[State, Tensor]:
        ids, rating, size = batches.ids[at], batches.rating[at][:, None], batches.size
        live = tf.cast(at * size + tf.range(size) < batches.count, tf.float32)[:, None]
        share = live / tf.reduce_sum(live)
        rows, moving = table.read(state.table, ids)
        dense = {name: arrays[0] for name, arrays in state.dense.items()}
        with tf.GradientTape() as tape:
            tape.watch([rows, dense])
            user, item = map(Embedded.of, tf.split(rows, [ids.shape[0] - size, size]))
            repeated = None
            if batches.run is not None:
                distinct, run = user, batches.run[at]
                user = Embedded(*(tf.gather(part, run) for part in distinct))
                repeated = Repeated(user.vector, distinct.vector, run)
            dropout = Dropout(knobs.dropout, knobs.seed, state.step)
            net = Network(dense, knobs.mean, knobs.curve, dropout, repeated)
            error = model.formula(net, user, item) - rating
            loss = tf.reduce_sum(share * error * error)
        by_row, by_layer = tape.gradient(loss, [rows, dense], unconnected_gradients="zero")
        by_layer = {name: by_layer[name] + 2 * knobs.dense_l2 * dense[name] for name in dense}
        stored, gradient, once = table.gradient(
            state.table, ids, rows, by_row, share, knobs.table_l2
        )

        if clip:
            norm = tf.linalg.global_norm([once, *by_layer.values()])
            shrink = knobs.clip / tf.maximum(norm, knobs.clip)
            gradient, by_layer = tf.nest.map_structure(lambda g: shrink * g, (gradient, by_layer))

        taken = tf.cast(state.step, tf.float32)
        lr = knobs.lr * (1 - knobs.lr_slope * taken)
        pace, apply = Pace(lr, knobs.momentum, knobs.weight_decay, taken + 1), table.rule.apply
        layers = {name: apply(state.dense[name], by_layer[name], pace) for name in dense}
        stored = table.write(stored, ids, apply(moving, gradient, pace))
        return State(stored, layers, state.step + 1), tf.reduce_sum(live * error * error)

    @tf.function(jit_compile=True, autograph=False)
    def steps(state: State, batches: Batches, knobs: Knobs) -> tuple[State, Tensor]:
        def body(at: Tensor, state: State, total: Tensor) -> tuple[Tensor, ...]:
            state, squared = step(state, batches, at, knobs)
            return at + 1, state, total + squared

        _, state, total = tf.while_loop(
            lambda at, *_: at * batches.size < batches.count, body, (0, state, 0.0)
        )
        return state, total

    program: Steps = steps
    return program
