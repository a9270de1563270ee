"""Random draws that NumPy's generator lacks."""

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]


def overrelaxed(
    current: NDArray[np.floating],
    mean: NDArray[np.floating],
    noise: NDArray[np.floating],
    relaxation: float,
) -> NDArray[np.floating]:
    """Adler's move for a Gaussian, where `mean + noise` would be the plain Gibbs draw.

    It lands on the far side of the mean, by `relaxation` (0 to below 1) times the current distance.
    The distribution is kept, and variables that hold each other in place travel much faster.
    """
    return mean - relaxation * (current - mean) + float(np.sqrt(1 - relaxation**2)) * noise


def wishart(rng: np.random.Generator, freedom: float, scatter: Doubles) -> Doubles:
    """A precision matrix with mean `freedom * inv(scatter)`, by Bartlett's decomposition.

    `scipy.stats` has one too, but takes longer to import than a small fit takes to run.
    """
    size = len(scatter)
    bartlett = np.tril(rng.standard_normal((size, size)), -1)
    np.fill_diagonal(bartlett, np.sqrt(rng.chisquare(freedom - np.arange(size))))
    root = np.linalg.solve(np.linalg.cholesky(scatter).T, bartlett)
    return np.asarray(root @ root.T, np.float64)
