"""Statistics of paired samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

Floats = NDArray[np.float64]

ALPHA = 0.05
# Under this many pairs no sign pattern is rarer than ALPHA, and the whole range of the
# differences covers their centre less often than 1 - ALPHA: no interval is given.
ENOUGH_PAIRS = 6
RESAMPLES = 4999
# Past this many pairs a resampled mean is normal, to within the noise of resampling it.
RESAMPLED_PAIRS = 1000


class Estimate(NamedTuple):
    """A value and its 95% interval; NaN where the data cannot give one."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


class SignedRank(NamedTuple):
    """A two-sided Wilcoxon test.

    `effect` is the rank-biserial correlation, from -1 (every difference is negative) to 1.
    `differing` counts the pairs that are not tied, which alone carry evidence.
    """

    p_value: float = np.nan
    effect: float = np.nan
    differing: int = 0

    @property
    def smallest_p(self) -> float:
        """The p-value if every one of these pairs had favoured the same side."""
        return min(1.0, 2 * 0.5**self.differing)


def signed_rank(differences: ArrayLike) -> SignedRank:
    """Wilcoxon's signed-rank test; identical series give p = 1."""
    values = np.asarray(differences, float)
    # Dropped here, since zeros would make SciPy approximate however few other pairs remain.
    values = values[values != 0]
    if not len(values):
        return SignedRank(1.0, 0.0, 0)
    ranks = stats.rankdata(np.abs(values))
    effect = np.sign(values) @ ranks / ranks.sum()
    return SignedRank(float(stats.wilcoxon(values).pvalue), float(effect), len(values))


def holm(p_values: Sequence[float]) -> Floats:
    """Holm's step-down correction. NaN marks a test that was not made, and stays NaN."""
    raw = np.asarray(p_values, float)
    order = np.argsort(raw)[: np.count_nonzero(~np.isnan(raw))]
    corrected = np.full_like(raw, np.nan)
    corrected[order] = np.maximum.accumulate(raw[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1.0)


def mean_difference(differences: ArrayLike) -> Estimate:
    """The mean, with Hesterberg's expanded percentile bootstrap interval.

    The plain percentile interval is too narrow for the dozen pairs of a small grid. The expanded
    one reads the same resamples at the quantiles that Student's t would.
    """
    values = np.sort(np.asarray(differences, float))
    n = len(values)
    if n < ENOUGH_PAIRS:
        return Estimate(float(values.mean())) if n else Estimate()
    reach = np.sqrt(n / (n - 1)) * stats.t.ppf(1 - ALPHA / 2, n - 1)
    if n > RESAMPLED_PAIRS:
        low, high = values.mean() + np.array([-reach, reach]) * values.std() / np.sqrt(n)
    else:
        means = values[np.random.default_rng(0).integers(n, size=(RESAMPLES, n))].mean(axis=1)
        low, high = np.quantile(means, stats.norm.cdf([-reach, reach]))
    return Estimate(float(values.mean()), float(low), float(high))


def variance_ratio(left: Sequence[Floats], right: Sequence[Floats]) -> Estimate:
    """The sample variance of all `left` scores over that of all `right` scores.

    Element i of each holds that side's scores in pair i. The interval is a jackknife of the log
    ratio that leaves out one whole pair at a time. Unlike an F interval it uses the pairing, and
    unlike Pitman and Morgan's it stands the long tail that a grid's bad settings make.
    """
    n = len(left)
    if n < 2:
        return Estimate()
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(_variances(left) / _variances(right))
    if not np.isfinite(logs[0]):
        return Estimate()
    if n < ENOUGH_PAIRS or not np.isfinite(logs).all():
        return Estimate(float(np.exp(logs[0])))
    reach = stats.t.ppf(1 - ALPHA / 2, n - 1) * np.sqrt((n - 1) * logs[1:].var())
    return Estimate(*map(float, np.exp([logs[0], logs[0] - reach, logs[0] + reach])))


def _variances(pairs: Sequence[Floats]) -> Floats:
    """The sample variance of all the scores, then of those that remain without each pair."""
    scores = np.concatenate(pairs)
    scores = scores - np.median(scores)  # exact zeros for a constant series
    owner = np.repeat(np.arange(1, len(pairs) + 1), [len(pair) for pair in pairs])
    count, total, squares = (
        (scores**power).sum() - np.bincount(owner, scores**power) for power in range(3)
    )
    return np.asarray((squares - total**2 / count) / (count - 1))
