"""Many training steps as one XLA program.

Whatever a sweep usually varies (learning rate, momentum, dropout, L2, the activation) is a tensor,
so a worker compiles once for each model, update rule and shape of data.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import tensorflow as tf

from ratinglab.models.base import Model
from ratinglab.training.dropout import Dropout
from ratinglab.training.network import Embedded, Network, Tensor
from ratinglab.training.rules import Pace, Rule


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
    """Weights with their optimizer state, each as `[weights, *slots]`."""

    table: list[Tensor]
    dense: dict[str, list[Tensor]]
    step: Tensor


class Batches(NamedTuple):
    """`count` ratings in order, then padding that repeats the last of them."""

    user: Tensor  # [capacity, batch size] rows of the table
    item: Tensor
    rating: Tensor
    count: Tensor


Steps = Callable[[State, Batches, Knobs], tuple[State, Tensor]]


@lru_cache(maxsize=32)
def compiled_steps(model: Model, rule: Rule, *, whole_table: bool, clip: bool) -> Steps:
    """A program that trains on every batch, and returns the new state and the summed squared error.

    Args:
        whole_table: L2 covers every row, so every row moves at every step. Otherwise L2 is the
            batch's mean of each rating's two squared rows, and no other row is touched.
        clip: Whether to limit the gradient's global norm.
    """

    def step(
        state: State, scratch: Tensor, ids: Tensor, rating: Tensor, live: Tensor, knobs: Knobs
    ) -> tuple[State, Tensor, Tensor]:
        share = live / tf.reduce_sum(live)
        rows = tf.gather(state.table[0], ids)
        dense = {name: arrays[0] for name, arrays in state.dense.items()}
        with tf.GradientTape() as tape:
            tape.watch([rows, dense])
            dropout = Dropout(knobs.dropout, knobs.seed, state.step)
            net = Network(dense, knobs.mean, knobs.curve, dropout)
            error = model.formula(net, *map(Embedded.of, tf.split(rows, 2))) - rating
            loss = tf.reduce_sum(share * error * error)
        by_row, by_layer = tape.gradient(loss, [rows, dense], unconnected_gradients="zero")
        by_layer = {name: by_layer[name] + 2 * knobs.dense_l2 * dense[name] for name in dense}

        where = ids[:, None]
        if whole_table:
            gradient = tf.tensor_scatter_nd_add(2 * knobs.table_l2 * state.table[0], where, by_row)
        else:
            by_row += 2 * knobs.table_l2 * tf.tile(share, [2, 1]) * rows
            # Each distinct id elects one of its places in the batch, where its gradients add up.
            scratch = tf.tensor_scatter_nd_update(scratch, where, tf.range(ids.shape[0]))
            place = tf.gather(scratch, ids)
            gradient = tf.math.unsorted_segment_sum(by_row, place, ids.shape[0])

        if clip:
            norm = tf.linalg.global_norm([gradient, *by_layer.values()])
            shrink = knobs.clip / tf.maximum(norm, knobs.clip)
            gradient, by_layer = tf.nest.map_structure(lambda g: shrink * g, (gradient, by_layer))

        taken = tf.cast(state.step, tf.float32)
        lr = knobs.lr * (1 - knobs.lr_slope * taken)
        pace = Pace(lr, knobs.momentum, knobs.weight_decay, taken + 1)
        layers = {name: rule.apply(state.dense[name], by_layer[name], pace) for name in dense}
        if whole_table:
            table = rule.apply(state.table, gradient, pace)
        else:
            # Repeats of an id all write the same values.
            old = [rows, *(tf.gather(slot, ids) for slot in state.table[1:])]
            new = rule.apply(old, tf.gather(gradient, place), pace)
            table = [
                tf.tensor_scatter_nd_update(array, where, values)
                for array, values in zip(state.table, new, strict=True)
            ]
        return State(table, layers, state.step + 1), scratch, tf.reduce_sum(live * error * error)

    @tf.function(jit_compile=True, autograph=False)
    def steps(state: State, batches: Batches, knobs: Knobs) -> tuple[State, Tensor]:
        size = batches.rating.shape[1]

        def body(at: Tensor, state: State, scratch: Tensor, total: Tensor) -> tuple[Tensor, ...]:
            ids = tf.concat([batches.user[at], batches.item[at]], axis=0)
            live = tf.cast(at * size + tf.range(size) < batches.count, tf.float32)[:, None]
            state, scratch, squared = step(
                state, scratch, ids, batches.rating[at][:, None], live, knobs
            )
            return at + 1, state, scratch, total + squared

        scratch = tf.zeros(state.table[0].shape[0], tf.int32)
        _, state, _, total = tf.while_loop(
            lambda at, *_: at * size < batches.count, body, (0, state, scratch, 0.0)
        )
        return state, total

    program: Steps = steps
    return program
