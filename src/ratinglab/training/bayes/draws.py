"""Random draws that NumPy's generator lacks."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.rows import Floats

Doubles = NDArray[np.float64]
Array = TypeVar("Array", Floats, Doubles)


def overrelaxed(current: Array, mean: Array, noise: Array, relaxation: float) -> Array:
    """Adler's move for a Gaussian, where `mean + noise` would be the plain Gibbs draw.

    It lands on the far side of the mean, by `relaxation` (0 to below 1) times the current distance.
    The distribution is kept, and variables that hold each other in place travel much faster.
    """
    moved: Array = mean - relaxation * (current - mean) + (1 - relaxation**2) ** 0.5 * noise
    return moved


def wishart(rng: np.random.Generator, freedom: float, scatter: Doubles) -> Doubles:
    """A precision matrix with mean `freedom * inv(scatter)`, by Bartlett's decomposition.

    `scipy.stats` has one too, but takes longer to import than a small fit takes to run.
    """
    size = len(scatter)
    bartlett = np.tril(rng.standard_normal((size, size)), -1)
    np.fill_diagonal(bartlett, np.sqrt(rng.chisquare(freedom - np.arange(size))))
    root = np.linalg.solve(np.linalg.cholesky(scatter).T, bartlett)
    return np.asarray(root @ root.T, np.float64)
