"""The prior of one side's rows: a Gaussian around a regression on who rated what.

    row[n]          ~ N(columns[n] @ coefficients, inv(precision))
    coefficients[j] ~ N(0, strength[j] * gain[band[j]] * inv(coefficient_precision))

Both precisions have a Wishart prior, and each gain an inverse gamma one.
"""

import numpy as np
from scipy import linalg

from ratinglab.data.rows import Floats
from ratinglab.training.bayes.draws import Doubles, overrelaxed, wishart
from ratinglab.training.bayes.features import Features

# The Wishart priors are worth this many rows with this variance, for ratings of variance 1.
PRIOR_ROWS, PRIOR_VARIANCE = 12, 0.07


class Prior:
    """The current draw of everything above the rows. `mean` is [rows, width]."""

    def __init__(self, features: Features, width: int) -> None:
        self.features = features
        self.precision = np.eye(width) / PRIOR_VARIANCE
        self.coefficient_precision = np.eye(width)
        self.coefficients = np.zeros((len(features.band), width))
        self.gain = np.ones(features.band.max() + 1)
        self.mean = np.zeros((len(features.columns), width), np.float32)

    def update(self, rows: Floats, relaxation: float, rng: np.random.Generator) -> None:
        """Draw each part in turn, given the others and `rows`."""
        columns, strength, band = self.features
        variance = strength * self.gain[band]
        self._draw_coefficients(columns.T @ rows, variance, relaxation, rng)
        self.mean = columns @ self.coefficients.astype(np.float32)
        self.precision = _draw_precision((rows - self.mean).astype(np.float64), rng)
        scaled = self.coefficients / np.sqrt(variance)[:, None]
        self.coefficient_precision = _draw_precision(scaled, rng)

        squares = np.sum(self.coefficients @ self.coefficient_precision * self.coefficients, axis=1)
        shape = 1 + np.bincount(band) * rows.shape[1] / 2
        self.gain = (1 + np.bincount(band, squares / strength) / 2) / rng.standard_gamma(shape)

    def _draw_coefficients(
        self, least_squares: Floats, variance: Doubles, relaxation: float, rng: np.random.Generator
    ) -> None:
        """All at once: along axes that make both precisions diagonal, they are independent."""
        ratio, axes = linalg.eigh(self.coefficient_precision, self.precision, check_finite=False)
        certainty = 1 + ratio / variance[:, None]
        mean = (least_squares @ self.precision @ axes / certainty) @ axes.T
        noise = (rng.standard_normal(mean.shape) / np.sqrt(certainty)) @ axes.T
        self.coefficients = overrelaxed(self.coefficients, mean, noise, relaxation)


def _draw_precision(deviations: Doubles, rng: np.random.Generator) -> Doubles:
    count, width = deviations.shape
    scatter = deviations.T @ deviations + PRIOR_ROWS * PRIOR_VARIANCE * np.eye(width)
    return wishart(rng, count + PRIOR_ROWS + width + 1, scatter)
