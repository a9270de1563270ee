"""Training rows laid out in batches, as the compiled loop takes them."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from ratinglab.data.rows import Indices, Rows
from ratinglab.training.network import Tensor

# Ratings handed to the compiled loop in one call, which bounds the memory for shuffled batches.
CHUNK = 1 << 22


class Batches(NamedTuple):
    """`count` ratings in order, then padding that repeats the last of them.

    Attributes:
        ids: [capacity, users + size] rows of the table: each batch's users, then its items.
        run: [capacity, size] each rating's place among those users, where a run of ratings by one
            user lists that user once. None where every rating lists its own.
        rating: [capacity, size]
    """

    ids: Tensor
    run: Tensor | None
    rating: Tensor
    count: Tensor

    @property
    def size(self) -> int:
        return int(self.rating.shape[1])


class Feed:
    """The batches of each epoch: reshuffled by `shuffler`, or without one always in row order."""

    def __init__(self, rows: Rows, batch_size: int, shuffler: np.random.Generator | None) -> None:
        self._rows, self._shuffler = rows, shuffler
        self._size = min(batch_size, len(rows))
        self.steps = math.ceil(len(rows) / self._size)
        self._chunk = self._size * min(_rounded_up(self.steps), CHUNK // self._size)

    def epoch(self) -> Iterable[Batches]:
        return self._chunks() if self._shuffler else self._unshuffled

    @cached_property
    def _unshuffled(self) -> list[Batches]:
        return list(self._chunks())

    def _chunks(self) -> Iterator[Batches]:
        order, shape = np.arange(len(self._rows), dtype=np.int32), (-1, self._size)
        if self._shuffler:
            self._shuffler.shuffle(order)
        for start in range(0, len(order), self._chunk):
            chosen = order[start : start + self._chunk]
            # Padding has no weight, and names no row that the last batch does not hold anyway.
            rows = self._rows[np.pad(chosen, (0, self._chunk - len(chosen)), "edge")]
            user, item = rows.user.reshape(shape), rows.item.reshape(shape) + rows.n_users
            user, run = (user, None) if self._shuffler else _runs(user)
            ids, rating = np.hstack([user, item]), rows.rating.reshape(shape)
            yield Batches(tf.constant(ids), run, tf.constant(rating), tf.constant(len(chosen)))


def _runs(user: Indices) -> tuple[Indices, Tensor]:
    """Rows in order are grouped by user, so a batch holds few users and can list each once."""
    run = np.cumsum(np.diff(user, prepend=user[:, :1]) != 0, axis=1, dtype=np.int32)
    # A power of two, so that folds share one compiled shape. Spare places get no gradient.
    distinct = user[:, :1].repeat(max(16, 1 << int(run.max()).bit_length()), axis=1)
    np.put_along_axis(distinct, run, user, axis=1)
    return distinct, tf.constant(run)


def _rounded_up(steps: int) -> int:
    """The next number with three significant bits, so that folds share one compiled shape."""
    unit = 1 << max(steps.bit_length() - 3, 0)
    return math.ceil(steps / unit) * unit
