"""The embedding table and its optimizer state, stored in the way that suits each protocol."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from ratinglab.data.rows import Floats
from ratinglab.training.network import Tensor
from ratinglab.training.rules import Rule

Arrays = list[Tensor]


@dataclass(frozen=True)
class Table(ABC):
    """How a step reads and writes the table. `stored` is whatever `start` made of it.

    `ids` are the batch's rows, repeats included, and `moving` is `[weights, *slots]` of the rows
    that the step changes.
    """

    rule: Rule

    @abstractmethod
    def start(self, weights: Floats) -> Arrays: ...

    @abstractmethod
    def weights(self, stored: Arrays) -> Floats: ...

    @abstractmethod
    def read(self, stored: Arrays, ids: Tensor) -> tuple[Tensor, Arrays]:
        """The weights of `ids`, and `moving`."""

    @abstractmethod
    def gradient(
        self, stored: Arrays, ids: Tensor, rows: Tensor, by_row: Tensor, share: Tensor, l2: Tensor
    ) -> tuple[Arrays, Tensor, Tensor]:
        """Add L2 to the gradient `by_row` of `rows`, whose ratings each have `share` of the loss.

        Returns:
            `stored`, the gradient of `moving`, and the same with each table row only once.
        """

    @abstractmethod
    def write(self, stored: Arrays, ids: Tensor, moving: Arrays) -> Arrays: ...


class WholeTable(Table):
    """L2 covers every row, so every row moves at every step. Stored as `[weights, *slots]`."""

    def start(self, weights: Floats) -> Arrays:
        return self.rule.start(weights)

    def weights(self, stored: Arrays) -> Floats:
        return view(stored[0])

    def read(self, stored: Arrays, ids: Tensor) -> tuple[Tensor, Arrays]:
        return tf.gather(stored[0], ids), stored

    def gradient(
        self, stored: Arrays, ids: Tensor, rows: Tensor, by_row: Tensor, share: Tensor, l2: Tensor
    ) -> tuple[Arrays, Tensor, Tensor]:
        gradient = tf.tensor_scatter_nd_add(2 * l2 * stored[0], ids[:, None], by_row)
        return stored, gradient, gradient

    def write(self, stored: Arrays, ids: Tensor, moving: Arrays) -> Arrays:
        return moving


class BatchRows(Table):
    """L2 is the batch's mean of each rating's two squared rows, and no other row is touched.

    Stored as `[lines, places]`. An id's weights and slots are consecutive lines, so that a table
    too large for the cache costs one trip to memory for each id.
    """

    def start(self, weights: Floats) -> Arrays:
        lines = tf.reshape(tf.stack(self.rule.start(weights), axis=1), [-1, weights.shape[1]])
        return [lines, tf.zeros(len(weights), tf.int32)]

    def weights(self, stored: Arrays) -> Floats:
        return view(stored[0])[:: 1 + self.rule.slots].copy()

    def read(self, stored: Arrays, ids: Tensor) -> tuple[Tensor, Arrays]:
        lines, places = stored
        by_id = tf.reshape(lines, [places.shape[0], -1])
        moving = tf.split(tf.gather(by_id, ids), 1 + self.rule.slots, axis=1)
        return moving[0], moving

    def gradient(
        self, stored: Arrays, ids: Tensor, rows: Tensor, by_row: Tensor, share: Tensor, l2: Tensor
    ) -> tuple[Arrays, Tensor, Tensor]:
        lines, places = stored
        by_row += 2 * l2 * tf.tile(share, [2, 1]) * rows
        # Each distinct id elects one of its places in the batch, where its gradients add up.
        places = tf.tensor_scatter_nd_update(places, ids[:, None], tf.range(ids.shape[0]))
        place = tf.gather(places, ids)
        summed = tf.math.unsorted_segment_sum(by_row, place, ids.shape[0])
        return [lines, places], tf.gather(summed, place), summed

    def write(self, stored: Arrays, ids: Tensor, moving: Arrays) -> Arrays:
        lines, places = stored
        for line, values in enumerate(moving):  # repeats of an id all write the same values
            lines = tf.tensor_scatter_nd_update(lines, ids[:, None] * len(moving) + line, values)
        return [lines, places]


def view(tensor: Tensor) -> Floats:
    """The tensor's own memory, read-only."""
    return np.asarray(memoryview(tensor), np.float32)
