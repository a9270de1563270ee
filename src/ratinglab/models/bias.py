"""The baseline: a mean and two biases."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from ratinglab.models.base import SolvedModel, Weights

if TYPE_CHECKING:
    from ratinglab.data.rows import Rows
    from ratinglab.training.network import Embedded, Network, Tensor


class Bias(SolvedModel):
    """`mu + bu + bi`, at the minimum of `Σ error² + user_l2 Σ bu² + item_l2 Σ bi²`."""

    user_l2: float = Field(5.0, gt=0)
    item_l2: float = Field(3.0, gt=0)

    def formula(self, net: "Network", user: "Embedded", item: "Embedded") -> "Tensor":
        return net.mean + user.bias + item.bias

    def solve(self, rows: "Rows", seed: int) -> Weights:
        from scipy import sparse
        from scipy.sparse.linalg import cg

        mean = float(rows.rating.mean(dtype=np.float64))
        deviation = rows.rating.astype(np.float64) - mean
        rated = sparse.csr_array(
            (np.ones(len(rows)), (rows.user, rows.item)), shape=(rows.n_users, rows.n_items)
        )
        own = np.concatenate([rated.sum(axis=1) + self.user_l2, rated.sum(axis=0) + self.item_l2])
        normal = sparse.block_array([[None, rated], [rated.T, None]]) + sparse.diags_array(own)
        sides = (rows.user, rows.n_users), (rows.item, rows.n_items)
        target = np.concatenate([np.bincount(ids, deviation, n) for ids, n in sides])
        biases, _ = cg(normal, target, rtol=1e-7, M=sparse.diags_array(1 / own))
        return Weights(biases[:, None].astype(np.float32), mean)

    def memory(self, ratings: int, ids: int) -> int:
        return 120 * ratings + 100 * ids
