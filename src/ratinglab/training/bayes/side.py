"""Half a Gibbs sweep: all users given the items, or all items given the users."""

import numpy as np

from ratinglab.training.bayes.draws import overrelaxed
from ratinglab.training.bayes.evidence import Evidence, squared_errors
from ratinglab.training.bayes.gaussians import mean_and_noise
from ratinglab.training.bayes.noise import FLOOR, Noise
from ratinglab.training.bayes.prior import Prior


class Side:
    """The chain's state for users, or for items.

    Attributes:
        rows: The current draw, [rows, rank + 1].
        expected: The means of the Gaussians that `rows` were drawn from.
    """

    def __init__(self, evidence: Evidence, prior: Prior, rng: np.random.Generator) -> None:
        self.evidence, self.prior, self.noise = evidence, prior, Noise(evidence.counts)
        self.rows = 0.1 * rng.standard_normal(prior.mean.shape, np.float32)
        self.expected = np.zeros_like(self.rows)

    def update(self, other: "Side", relaxation: float, rng: np.random.Generator) -> None:
        """Draw the rows, each one whole, then their noise, then their prior."""
        width = self.rows.shape[1]
        precision = self.prior.precision.astype(np.float32)
        errors = np.empty(len(self.rows))
        for span, grams in self.evidence.grams(other.rows, other.noise.weight):
            systems = np.ascontiguousarray(grams[:, :width].transpose(1, 2, 0))
            systems *= self.noise.weight[span]
            systems[:, :width] += precision[..., None]
            systems[:, width] += precision @ self.prior.mean[span].T
            normals = rng.standard_normal((width, len(grams)), np.float32)
            mean, noise = mean_and_noise(systems, normals)
            self.expected[span] = mean
            self.rows[span] = overrelaxed(self.rows[span], mean, noise, relaxation)
            errors[span] = squared_errors(grams, self.rows[span]) + FLOOR * grams[:, -2, -2]
        self.noise.update(errors, rng)
        self.prior.update(self.rows, relaxation, rng)
