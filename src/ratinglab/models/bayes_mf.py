"""Bayesian matrix factorization that also learns from who rated what."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from ratinglab.models.base import SolvedModel, Weights

if TYPE_CHECKING:
    from ratinglab.data.rows import Rows
    from ratinglab.training.network import Embedded, Network, Tensor

# The average over draws has a higher rank than one draw. The table keeps this many times as much.
WIDENING = 3


class BayesMF(SolvedModel):
    """`mean + p·q + bu + bi`, averaged over the posterior by Gibbs sampling.

    The noise is Gaussian, with a precision that is a user's weight times an item's. The prior mean
    of `(p, bu)` is a regression on which items the user rated, and that of `(q, bi)` on who rated
    the item. All variances are drawn along with the rest, so there is no penalty to tune.

    Attributes:
        embedding: The width of `p` and `q` in each draw. Unless set, it follows the data's size.
        features: How many principal components of who rated what each side's prior sees. With 0,
            it sees nothing of who rated what.
        sweeps: The length of the chain. Its first sixth is discarded.
    """

    embedding: int | None = Field(None, ge=1, le=256)
    features: int = Field(192, ge=0, le=2048)
    sweeps: int = Field(120, ge=1, le=100_000)

    def formula(self, net: "Network", user: "Embedded", item: "Embedded") -> "Tensor":
        return net.mean + net.dot(user.vector, item.vector) + user.bias + item.bias

    def solve(self, rows: "Rows", seed: int) -> Weights:
        from ratinglab.training.bayes.sampler import posterior_mean

        ids = sum(int(np.count_nonzero(np.bincount(side))) for side in (rows.user, rows.item))
        rank = self.rank(len(rows), ids)
        return posterior_mean(
            rows,
            rank=rank,
            width=WIDENING * rank,
            features=self.features,
            sweeps=self.sweeps,
            seed=seed,
        )

    def memory(self, ratings: int, ids: int) -> int:
        rank = self.rank(ratings, ids)
        return (16 << 20) + 56 * ratings + ids * (24 * self.features + 80 * rank)

    def rank(self, ratings: int, ids: int) -> int:
        """The width of a draw. Spare coordinates cost time but no accuracy: the prior stills them.

        More ratings support more coordinates, unless they are spread thinly over many ids.
        """
        supported = min(ratings ** (1 / 3) / 2.2, 8 + ratings / max(ids, 1))
        return self.embedding or min(max(round(supported), 8), 64)
