"""What its ratings say about each row, given its partners: one small Gram matrix."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ratinglab.data.rows import Floats, Indices

# Numbers in a block of gathered partners, and in a batch of Gram matrices: both stay in cache.
BLOCK, BATCH = 1 << 17, 1 << 20


class Block(NamedTuple):
    """The ratings of consecutive rows, [rows, most ratings]. Partner -1 is padding."""

    partner: Indices
    rating: Floats


class Evidence:
    """One side's ratings, laid out so that BLAS does the work.

    Rows must be numbered by falling count, so that neighbours need little padding.
    """

    def __init__(self, own: Indices, partner: Indices, rating: Floats, width: int) -> None:
        self.counts = np.bincount(own).astype(np.int32)
        order = np.argsort(own, kind="stable")
        starts = np.cumsum(self.counts) - self.counts

        def blocks(first: int, end: int) -> Iterator[Block]:
            while first < end:
                slots = np.arange(self.counts[first])
                last = min(end, first + max(1, BLOCK // (len(slots) * (width + 1))))
                real = slots < self.counts[first:last, None]
                chosen = order[(starts[first:last, None] + slots) * real]
                yield Block(np.where(real, partner[chosen], -1), rating[chosen])
                first = last

        size, step = len(self.counts), max(1, BATCH // (width + 1) ** 2)
        spans = (slice(first, min(first + step, size)) for first in range(0, size, step))
        self._batches = [(span, list(blocks(span.start, span.stop))) for span in spans]

    def grams(self, partners: Floats, weight: Floats) -> Iterator[tuple[slice, Floats]]:
        """Batches of rows with their matrices, [rows, width + 1, width + 1].

        A row's matrix is the sum over its ratings of `weight[partner] * outer(d, d)`, where `d` is
        `[partner's vector, 1, rating - partner's bias]`.
        """
        size = partners.shape[1] + 1
        table = np.zeros((len(partners) + 1, size), np.float32)  # the last row pads
        table[:-1] = np.insert(partners, -1, 1, axis=1) * np.sqrt(weight)[:, None]
        for span, blocks in self._batches:
            grams, at = np.empty((span.stop - span.start, size, size), np.float32), 0
            for partner, rating in blocks:
                design = table.take(partner, axis=0)
                design[..., -1] = rating * design[..., -2] - design[..., -1]
                np.matmul(design.mT, design, out=grams[at : at + len(design)])
                at += len(design)
            yield span, grams


def squared_errors(grams: Floats, rows: Floats) -> Floats:
    """Each row's weighted sum of squared errors, without another pass over the ratings."""
    extended = np.column_stack([rows, np.full(len(rows), -1, np.float32)])
    sums: Floats = np.einsum("ni,ni->n", (grams @ extended[..., None])[..., 0], extended)
    return sums.clip(min=0)
