"""Each statistic against an independent calculation, and against its nominal error rate."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from ratinglab.analysis.paired import holm, mean_difference, signed_rank, variance_ratio

quick = settings(derandomize=True, max_examples=40, deadline=None)


def singly(values):
    return [np.array([value]) for value in values]


@quick
@given(st.lists(st.integers(-6, 6), min_size=1, max_size=7))
def test_wilcoxon_equals_a_count_over_every_sign_pattern(differences):
    untied = [d for d in differences if d]
    sizes = [abs(d) for d in untied]
    ranks = [sum(s < size for s in sizes) + (sizes.count(size) + 1) / 2 for size in sizes]
    seen = sum(rank * np.sign(d) for rank, d in zip(ranks, untied, strict=True))
    sums = [np.dot(signs, ranks) for signs in product([-1, 1], repeat=len(ranks))]
    test = signed_rank(differences)
    assert test.p_value == pytest.approx(np.mean([abs(total) >= abs(seen) for total in sums]))
    assert test.effect == pytest.approx(seen / sum(ranks) if ranks else 0)


def test_wilcoxon_gives_the_textbook_value():
    # Darwin's maize plants: Fisher's differences, with the exact two-sided p of 0.04126.
    differences = [6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75]
    assert signed_rank(differences).p_value == pytest.approx(0.04126, abs=1e-5)


def test_identical_series_show_no_difference():
    assert signed_rank(np.zeros(48)) == (1.0, 0.0, 0)


def test_five_pairs_cannot_reach_significance_however_many_ties_surround_them():
    for ties in (0, 43):
        test = signed_rank([1, 2, 3, 4, 5] + [0] * ties)
        assert test.p_value == test.smallest_p == 0.0625


@quick
@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_holm_equals_closed_testing_with_bonferroni(raw):
    subsets = [np.flatnonzero(mask) for mask in product([0, 1], repeat=len(raw)) if any(mask)]
    expected = [
        min(1, max(len(s) * min(raw[j] for j in s) for s in subsets if i in s))
        for i in range(len(raw))
    ]
    assert holm(raw) == pytest.approx(expected)


def test_holm_does_not_count_tests_that_were_not_made():
    assert holm([0.04, np.nan, 0.01]) == pytest.approx([0.04, np.nan, 0.02], nan_ok=True)


@pytest.mark.parametrize("n", [48, 1200])
def test_the_interval_of_a_mean_agrees_with_scipys_bootstrap(n):
    values = np.random.default_rng(1).exponential(size=n)
    level = 2 * stats.norm.cdf(np.sqrt(n / (n - 1)) * stats.t.ppf(0.975, n - 1)) - 1
    oracle = stats.bootstrap(
        [values], np.mean, method="percentile", confidence_level=level, n_resamples=5000, rng=2
    )
    mean, *bounds = mean_difference(values)
    assert mean == pytest.approx(values.mean())
    assert bounds == pytest.approx(oracle.confidence_interval, abs=0.15 * oracle.standard_error)


def test_the_interval_of_a_mean_covers_the_truth_with_nine_pairs():
    samples = np.random.default_rng(0).normal(1, 1, (600, 9))
    covered = [low < 1 < high for _, low, high in map(mean_difference, samples)]
    assert 0.925 < np.mean(covered) < 0.975


def test_the_variance_ratio_equals_a_plain_jackknife_over_whole_pairs():
    rng = np.random.default_rng(0)
    left = [rng.normal(0.8, 0.03, size) for size in (1, 2, 3, 1, 2, 3, 6)]
    right = [rng.normal(0.7, 0.01, size) for size in (2, 2, 1, 1, 5, 3, 1)]

    def log_ratio(without):
        a, b = (np.concatenate([p for i, p in enumerate(s) if i != without]) for s in (left, right))
        return np.log(a.var(ddof=1) / b.var(ddof=1))

    pseudo = [7 * log_ratio(None) - 6 * log_ratio(i) for i in range(7)]
    bounds = stats.t.interval(0.95, 6, log_ratio(None), stats.sem(pseudo))
    assert variance_ratio(left, right) == pytest.approx(np.exp([log_ratio(None), *bounds]))


@pytest.mark.parametrize(
    ("shape", "least"), [(lambda z: z, 0.925), (lambda z: np.exp(z / 2), 0.89)]
)
def test_the_variance_ratio_covers_the_truth_on_correlated_and_skewed_pairs(shape, least):
    rng = np.random.default_rng(0)
    samples = shape(rng.multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], (500, 48)))
    found = [variance_ratio(singly(2 * sample[:, 0]), singly(sample[:, 1])) for sample in samples]
    assert least < np.mean([low < 4 < high for _, low, high in found]) < 0.98


def test_the_variance_ratio_narrows_with_the_pairing():
    rng = np.random.default_rng(0)
    right = rng.normal(size=48)
    left = 1.2 * right + rng.normal(0, 0.05, 48)
    assert variance_ratio(singly(left), singly(right)).low > 1
    assert variance_ratio(singly(rng.permutation(left)), singly(right)).low < 1


def test_too_little_data_gives_no_interval_and_no_spread_gives_no_ratio():
    five = np.arange(5.0)
    assert mean_difference(five) == pytest.approx((2, np.nan, np.nan), nan_ok=True)
    assert variance_ratio(singly(2 * five), singly(five)) == pytest.approx(
        (4, np.nan, np.nan), nan_ok=True
    )
    assert np.isnan(variance_ratio(singly(np.arange(9.0)), singly(np.full(9, 0.7)))).all()
