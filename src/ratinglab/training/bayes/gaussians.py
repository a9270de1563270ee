"""Drawing from thousands of small Gaussians at once."""

import numpy as np

from ratinglab.data.rows import Floats

# Raising the diagonal by this factor outweighs rounding, so every pivot stays positive.
JITTER = 1 + 1e-5


def mean_and_noise(systems: Floats, normals: Floats) -> tuple[Floats, Floats]:
    """The means of n Gaussians, and a deviation from each. Both are [n, width].

    The Gaussians lie along the last axis, so each step of Cholesky's method is one vector operation
    over all of them. That is several times faster than a LAPACK call for each.

    Args:
        systems: [width, width + 1, n]: each precision, and as a last column that precision times
            the mean. It is overwritten.
        normals: [width, n], standard normal.
    """
    width = len(systems)
    # Factor into upper.T @ upper, which also substitutes forwards in the last column.
    for j, row in enumerate(systems):
        row[j] *= JITTER
        row[j:] -= np.einsum("kin,kn->in", systems[:j, j:], systems[:j, j])
        row[j:] /= np.sqrt(row[j])
    both = np.stack([systems[:, width], normals])
    for j in reversed(range(width)):
        both[:, j] -= np.einsum("kn,skn->sn", systems[j, j + 1 : width], both[:, j + 1 :])
        both[:, j] /= systems[j, j]
    return both[0].T, both[1].T
