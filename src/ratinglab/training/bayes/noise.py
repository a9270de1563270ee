"""How reliable each user's, or each item's, ratings are.

A rating's noise has precision `weight[user] * weight[item]`, and on each side

    weight[n] ~ Gamma(shape LIKENESS, rate LIKENESS * level),    level ~ Exponential(1).
"""

import numpy as np

from ratinglab.data.rows import Indices
from ratinglab.training.bayes.draws import Doubles

# A row needs twice this many ratings before its own errors count as much as its side's level.
LIKENESS = 10.0
# Added to every squared error, for ratings of variance 1. Ratings that the model can fit exactly
# would otherwise drive the weights beyond what single precision can solve for.
FLOOR = 1e-3


class Noise:
    """The current draw of one side's weights and their level."""

    def __init__(self, counts: Indices) -> None:
        self.counts = counts
        self.weight = np.ones(len(counts), np.float32)
        self.level = 1.0

    def update(self, squared_errors: Doubles, rng: np.random.Generator) -> None:
        """`squared_errors` holds each row's sum of them, each times its partner's weight."""
        rate = LIKENESS * self.level + squared_errors / 2
        weight = rng.standard_gamma(LIKENESS + self.counts / 2) / rate
        self.level = rng.standard_gamma(1 + LIKENESS * len(weight)) / (1 + LIKENESS * weight.sum())
        self.weight = weight.astype(np.float32)
