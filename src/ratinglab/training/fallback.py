"""What a pair gets when training never saw its user or its item.

Such an id's embedding is still random, so the model is not asked. The pair gets the mean training
rating plus the offset of whichever side is known.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.rows import Floats, Indices, Rows

# An offset is a mean deviation, shrunk as if there were this many more ratings at the mean.
DAMPING = 5.0


@dataclass(frozen=True)
class Fallback:
    """Both arrays follow the table's rows: users, then items."""

    counts: Indices  # training ratings
    offsets: Floats

    @classmethod
    def of(cls, rows: Rows) -> "Fallback":
        deviation = rows.rating - rows.rating.mean(dtype=np.float64)
        sides = (rows.user, rows.n_users), (rows.item, rows.n_items)
        counts = np.concatenate([np.bincount(ids, minlength=n) for ids, n in sides])
        sums = np.concatenate([np.bincount(ids, deviation, n) for ids, n in sides])
        return cls(counts.astype(np.int32), (sums / (counts + DAMPING)).astype(np.float32))

    def seen(self, row: Indices) -> NDArray[np.bool_]:
        """Whether each table row was trained. -1 stands for an id outside the dataset."""
        return (row >= 0) & (self.counts[row] > 0)

    def offset(self, row: Indices) -> Floats:
        return np.where(row >= 0, self.offsets[row], np.float32(0))
