"""Who rated what, boiled down to a few orthonormal columns."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ratinglab.data.rows import Floats, Indices
from ratinglab.training.bayes.draws import Doubles

# A partner counts for its number of ratings to this power: a rare choice says more.
RARITY = -0.35
POWER_STEPS, SPARE_COLUMNS = 3, 16


class Features(NamedTuple):
    """What the prior mean of a side's rows is regressed on.

    Attributes:
        columns: [rows, features], orthonormal.
        strength: How large each column's coefficients are expected to be, as a relative variance.
        band: Columns of one band share a learnt correction to their strength.
    """

    columns: Floats
    strength: Doubles
    band: Indices


def who_rated_what(own: Indices, partner: Indices, size: int, rng: np.random.Generator) -> Features:
    """A constant, each row's log count, and up to `size` principal components of its choices.

    With `size` 0 there is only the constant. Every id up to the highest must occur.
    """
    counts = np.bincount(own)
    constant = np.full((len(counts), 1), len(counts) ** -0.5)
    if not size:
        return Features(constant.astype(np.float32), np.ones(1), np.zeros(1, np.int32))

    activity, _ = _principal(np.log(counts)[:, None], beside=constant)
    simple = np.hstack([constant, activity])
    tastes, energy = _principal(_compressed_choices(own, partner, size, rng), beside=simple)
    tastes, energy = tastes[:, :size], energy[:size]

    strength = energy / energy.mean() if len(energy) else energy
    octave = np.log2(1 + np.arange(len(energy)) // 4).astype(np.int32)
    few = simple.shape[1]
    return Features(
        np.hstack([simple, tastes], dtype=np.float32),
        np.concatenate([np.full(few, strength.max(initial=1)), strength]),
        np.concatenate([np.arange(few), few + octave], dtype=np.int32),
    )


def _compressed_choices(
    own: Indices, partner: Indices, size: int, rng: np.random.Generator
) -> Floats:
    """Each row's unit vector of choices, projected on the leading subspace by power iteration."""
    value = (np.bincount(partner) ** RARITY).astype(np.float32)[partner]
    value /= np.sqrt(np.bincount(own, value**2), dtype=np.float32)[own]
    choices = sparse.csr_array((value, (own, partner)))
    shape = choices.shape[0], min(size + SPARE_COLUMNS, *choices.shape)
    compressed = rng.standard_normal(shape, np.float32)
    for _ in range(POWER_STEPS):
        basis, _ = _principal(choices.T @ compressed)
        compressed = choices @ basis.astype(np.float32)
    return compressed


def _principal(matrix: Floats | Doubles, beside: Doubles | None = None) -> tuple[Doubles, Doubles]:
    """Left singular vectors and squared singular values, largest first and without null ones.

    What the orthonormal columns `beside` already span is taken out first.
    """
    rest = matrix.astype(np.float64)
    negligible = 1e-10 * np.vdot(rest, rest)
    if beside is not None:
        rest -= beside @ (beside.T @ rest)
    energy, axes = np.linalg.eigh(rest.T @ rest)
    kept = np.flatnonzero(energy > negligible)[::-1]
    return rest @ (axes[:, kept] / np.sqrt(energy[kept])), energy[kept]
