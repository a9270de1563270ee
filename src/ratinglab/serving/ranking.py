"""Each user's best unseen items, from blocks of scores of a bounded size."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from ratinglab.data.rows import Floats, Indices
from ratinglab.models.base import Model
from ratinglab.serving.audience import Audience
from ratinglab.training.network import Embedded, Network, Tensor

# Users meet items in tiles of TILE x TILE, whose hidden layers stay in the processor's cache. What
# a formula computes from one side alone is then computed once for a whole row or column.
TILE = 64
SCORES = 1 << 23  # the most that are held at once, unless one user has more


class Ranked(NamedTuple):
    """A row for each recommendation, by `asked` and then by `rank`."""

    asked: NDArray[np.intp]  # the user's position in the request
    rank: NDArray[np.intp]  # from 1
    item: Indices
    prediction: Floats
    known: NDArray[np.bool_]


def best_items(audience: Audience, users: Indices, top: int, allowed: NDArray[np.bool_]) -> Ranked:
    """The `top` of the `allowed` items that each user has not rated; fewer if they run out.

    The order follows the unclipped score, so that items at the top of the scale do not tie. A user
    without a trained row (-1 is one) gets the fallback's order.
    """
    predictor, top = audience.predictor, min(top, len(allowed))
    # Two sizes only, so two compilations; a few users do not pay for a whole tile.
    size = 1 if len(users) < 4 else int(np.clip(SCORES // len(allowed), 1, TILE))
    barred = np.where(allowed, np.float32(0), np.float32(-np.inf))
    values, items = np.empty((len(users), top), np.float32), np.empty((len(users), top), np.int32)
    for start in range(0, len(users), size):
        part = slice(start, start + size)
        values[part], items[part] = tf.math.top_k(_scores(audience, users[part], size, barred), top)

    asked, place = np.nonzero(values > -np.inf)
    user, item = users[asked], items[asked, place]
    # Scored again as pairs: a tile adds in another order, and may differ in the last digit.
    score = predictor.predict(user, item, clip=False)
    order = np.lexsort((item, -score, asked))
    prediction, item = score[order].clip(*predictor.scale), item[order]
    return Ranked(asked, place + 1, item, prediction, predictor.known(user, item))


def _scores(audience: Audience, users: Indices, size: int, barred: Floats) -> Floats:
    """[users, items], with minus infinity where an item is barred or was rated."""
    predictor = audience.predictor
    rows = np.pad(np.maximum(users, 0), (0, size - len(users)))
    program = _compiled(predictor.model, predictor.n_users, len(barred))
    block = program(*predictor.tensors, tf.constant(rows)).numpy()
    scores: Floats = block[: len(users), : len(barred)]
    scores[~predictor.fallback.seen(users)] = predictor.fallback.offsets[predictor.n_users :]
    scores += barred
    for row, user in zip(scores, users, strict=True):
        if user >= 0:
            row[audience.rated[audience.starts[user] : audience.starts[user + 1]]] = -np.inf
    return scores


@lru_cache(maxsize=32)
def _compiled(model: Model, n_users: int, n_items: int) -> Callable[..., Tensor]:
    def scores(table: Tensor, network: tuple[Any, ...], users: Tensor) -> Tensor:
        user = Embedded.of(tf.gather(table, users)[:, None])

        def tile(items: Tensor) -> Tensor:
            item = Embedded.of(tf.gather(table, items)[None])
            values = model.formula(Network(*network), user, item)
            return tf.broadcast_to(values[..., 0], [users.shape[0], TILE])

        items = n_users + tf.minimum(tf.range(math.ceil(n_items / TILE) * TILE), n_items - 1)
        tiles = tf.map_fn(tile, tf.reshape(items, [-1, TILE]), fn_output_signature=tf.float32)
        return tf.reshape(tf.transpose(tiles, [1, 0, 2]), [users.shape[0], -1])

    program: Callable[..., Tensor] = tf.function(scores, jit_compile=True, autograph=False)
    return program
