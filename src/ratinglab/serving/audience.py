"""Some users, with a predictor that has a row for each and the items that they rated."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ratinglab.data.rows import Indices, Rows

if TYPE_CHECKING:
    from ratinglab.training.predictor import Predictor


@dataclass(frozen=True)
class Audience:
    """The trained users, or some new ones. User `u` rated `rated[starts[u] : starts[u + 1]]`."""

    ids: "pd.Index[str]"
    predictor: "Predictor"
    starts: NDArray[np.int64]
    rated: Indices

    @classmethod
    def of(cls, ids: Sequence[str], predictor: "Predictor", rows: Rows) -> Self:
        """`rows` must be sorted by user."""
        starts = np.searchsorted(rows.user, np.arange(len(ids) + 1, dtype=np.int32))
        return cls(pd.Index(ids), predictor, starts, np.array(rows.item))


def positions(index: "pd.Index[str]", ids: "pd.Index[str]") -> Indices:
    """Where each of `ids` is in `index`; -1 where it is not."""
    return index.get_indexer(ids).astype(np.int32)
