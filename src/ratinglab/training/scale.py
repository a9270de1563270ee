"""Mapping any rating scale onto the one that models work on, and back.

Default learning rates and penalties then suit every scale, and ReLU's non-negative output can
reach every rating. On 1 to 5 the mapping changes nothing.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ratinglab.data.rows import Floats, Rows
from ratinglab.models.base import WORKING_SCALE


class Scale(NamedTuple):
    """The lowest and highest possible rating."""

    low: float
    high: float

    @property
    def unit(self) -> float:
        """One step of the working scale, in ratings."""
        return (self.high - self.low) / (WORKING_SCALE[1] - WORKING_SCALE[0])

    def to_working(self, rows: Rows) -> Rows:
        rating = (rows.rating - self.low) / self.unit + WORKING_SCALE[0]
        return replace(rows, rating=rating.astype(np.float32, copy=False))

    def from_working(self, values: Floats) -> Floats:
        return ((values - WORKING_SCALE[0]) * self.unit + self.low).astype(np.float32, copy=False)
