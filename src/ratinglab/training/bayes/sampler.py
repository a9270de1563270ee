"""From training rows to the table of posterior means."""

import numpy as np

from ratinglab.data.rows import Floats, Indices, Rows
from ratinglab.models.base import Weights
from ratinglab.training.bayes.average import Average
from ratinglab.training.bayes.evidence import Evidence
from ratinglab.training.bayes.features import who_rated_what
from ratinglab.training.bayes.prior import Prior
from ratinglab.training.bayes.side import Side

RELAXATION = 0.8
PLAIN_SWEEPS = 4  # far from the posterior, overrelaxation only overshoots
BURN_IN = 1 / 6


def posterior_mean(
    rows: Rows, *, rank: int, width: int, features: int, sweeps: int, seed: int
) -> Weights:
    """Run one chain, and return its average prediction as vectors at most `width` wide.

    Ids without ratings take no part, and their rows are zero.
    """
    rng = np.random.default_rng(seed)
    mean = float(rows.rating.mean(dtype=np.float64))
    spread = float(rows.rating.std(dtype=np.float64))
    rating = (rows.rating - mean) / (spread or 1)
    user, user_ids = _by_falling_count(rows.user)
    item, item_ids = _by_falling_count(rows.item)

    def side(own: Indices, partner: Indices) -> Side:
        prior = Prior(who_rated_what(own, partner, features, rng), rank + 1)
        return Side(Evidence(own, partner, rating, rank + 1), prior, rng)

    users, items = side(user, item), side(item, user)
    average = Average(users.evidence.counts, items.evidence.counts, width)
    for sweep in range(sweeps):
        relaxation = RELAXATION if sweep >= PLAIN_SWEEPS else 0.0
        users.update(items, relaxation, rng)
        items.update(users, relaxation, rng)
        if sweep >= int(BURN_IN * sweeps):
            # The items' expectation given these users has the same average as their draw, and
            # less noise (Rao-Blackwellisation).
            average.add(users.rows, items.expected)

    fitted = np.concatenate(average.result())
    table: Floats = np.zeros((rows.n_users + rows.n_items, fitted.shape[1]), np.float32)
    table[np.concatenate([user_ids, rows.n_users + item_ids])] = fitted
    table[:, :-1] *= spread**0.5
    table[:, -1] *= spread
    return Weights(table, mean)


def _by_falling_count(ids: Indices) -> tuple[Indices, Indices]:
    """`ids` renumbered from the most frequent on, and the old id of each new one."""
    counts = np.bincount(ids)
    old = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].astype(np.int32)
    new = np.empty(len(counts), np.int32)
    new[old] = np.arange(len(old))
    return new[ids], old
