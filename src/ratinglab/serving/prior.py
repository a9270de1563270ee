"""What the trained users say about a user of whom nothing is known yet."""

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.rows import Rows

if TYPE_CHECKING:
    from ratinglab.training.predictor import Predictor

AXES = 128  # the most directions in which a new user's row can move
USERS, RATINGS = 5_000, 1_000_000  # about how many the estimates are made from
LEAST_NOISE = 0.1
# Trained rows are shrunk, so they spread less than tastes do. Over several sets of users held out
# of MovieLens-100K, this factor lowers their RMSE by about 0.003.
WIDENING = 1.25


class Prior(NamedTuple):
    """A user's row is `centre + z @ axes`, with `z` standard normal.

    Attributes:
        centre: [width + 1]
        axes: [at most AXES, width + 1]
        noise: The standard deviation of a rating about its prediction, on the working scale.
    """

    centre: NDArray[np.float64]
    axes: NDArray[np.float64]
    noise: float

    @classmethod
    def of(cls, predictor: "Predictor", rows: Rows) -> Self:
        """Estimate it from a predictor and the rows that it was trained on.

        Fitting biases both spreads downwards. Rows are shrunk, and most where there are few
        ratings, so users weigh by their numbers of ratings. The model's errors on its own training
        rows are too small, so the noise is that about the fallback, which hardly overfits.
        """
        fallback, n_users = predictor.fallback, predictor.n_users
        trained = np.flatnonzero(fallback.counts[:n_users])
        users = trained[:: -(-len(trained) // USERS)]
        table = predictor.weights.table[users].astype(np.float64)
        centre, share = table.mean(axis=0), fallback.counts[users] / fallback.counts[users].sum()
        spread = np.sqrt(share)[:, None] * (table - share @ table)
        _, lengths, directions = np.linalg.svd(spread, full_matrices=False)

        some = predictor.scale.to_working(rows[:: -(-len(rows) // RATINGS)])
        errors = some.rating - fallback.offsets[some.user] - fallback.offsets[some.item + n_users]
        noise = max(float(errors.std(dtype=np.float64)), LEAST_NOISE)
        return cls(centre, WIDENING * lengths[:AXES, None] * directions[:AXES], noise)
