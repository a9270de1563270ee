"""The weights that gradient descent starts from."""

import numpy as np

from ratinglab.data.rows import Floats, Rows
from ratinglab.models.base import GradientModel, Weights

SPREAD = 0.1
_CUT_SPREAD = 0.87962566103423978  # the standard deviation of a unit normal cut off at ±2


def initial_weights(model: GradientModel, init: str, rows: Rows, seed: int) -> Weights:
    """Embeddings from N(0, 0.1²) with zero biases, and dense layers as `init` says."""
    rng = np.random.default_rng(seed)
    table = rng.standard_normal((rows.n_users + rows.n_items, model.embedding + 1), np.float32)
    table *= SPREAD
    table[:, -1] = 0
    draw = _lecun if init == "lecun" else _normal
    dense = {name: draw(rng, *shape) for name, shape in model.layers().items()}
    return Weights(table, float(rows.rating.mean(dtype=np.float64)), dense)


def _normal(rng: np.random.Generator, inputs: int, units: int) -> Floats:
    return rng.normal(0, SPREAD, (inputs + 1, units)).astype(np.float32)


def _lecun(rng: np.random.Generator, inputs: int, units: int) -> Floats:
    """A normal cut off at two deviations, with variance 1 / inputs; biases 0."""
    layer = rng.standard_normal((inputs + 1, units))
    while (outside := np.abs(layer) > 2).any():
        layer[outside] = rng.standard_normal(outside.sum())
    layer[-1] = 0
    return (layer / float(_CUT_SPREAD * inputs**0.5)).astype(np.float32)
