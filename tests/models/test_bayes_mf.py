"""`bayes_mf`: each conditional against dense algebra or quadrature, the whole on planted data."""

import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from ratinglab.data.rows import Rows
from ratinglab.errors import UserError
from ratinglab.models.bayes_mf import BayesMF
from ratinglab.training.bayes import evidence, noise, prior
from ratinglab.training.bayes.average import Average
from ratinglab.training.bayes.draws import overrelaxed, wishart
from ratinglab.training.bayes.features import RARITY, Features, who_rated_what
from ratinglab.training.bayes.gaussians import mean_and_noise
from ratinglab.training.bayes.side import Side

quick = settings(derandomize=True, deadline=None, max_examples=25, database=None)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def model(**options):
    return BayesMF(name="bayes_mf", **{"sweeps": 40, **options})


def rows_of(rated, ratings):
    user, item = np.nonzero(rated)
    return Rows(user.astype("i4"), item.astype("i4"), ratings[rated].astype("f4"), *rated.shape)


def product(users, items):
    return users[:, :-1] @ items[:, :-1].T + users[:, -1:] + items[:, -1]


def predictions(rows, seed=0, **options):
    weights = model(**options).solve(rows, seed)
    return weights.mean + product(*np.split(weights.table, [rows.n_users]))


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def planted(rng, users=150, items=100):
    return 3 + 0.4 * product(rng.normal(size=(users, 4)), rng.normal(size=(items, 4)))


def positive_definite(rng, size):
    root = rng.normal(size=(size, size + 2))
    return root @ root.T


def assert_gaussian(draws, mean, covariance):
    """Whitened by the expected moments, independent draws are standard to five standard errors."""
    white = np.linalg.solve(np.linalg.cholesky(covariance), (draws - mean).T)
    error = 5 / np.sqrt(len(draws))
    np.testing.assert_allclose(white.mean(axis=1), 0, atol=error)
    np.testing.assert_allclose(np.cov(white), np.eye(len(mean)), atol=error * np.sqrt(2))


@quick
@given(width=st.integers(1, 20), count=st.integers(1, 9), seed=st.integers(0, 99))
def test_batched_gaussians_agree_with_lapack(width, count, seed):
    rng = np.random.default_rng(seed)
    precision = np.array([positive_definite(rng, width) + np.eye(width) for _ in range(count)])
    shift, normals = rng.normal(size=(2, count, width, 1))
    systems = np.concatenate([precision, shift], axis=2).transpose(1, 2, 0).astype("f4")
    mean, deviation = mean_and_noise(systems, normals[..., 0].T.astype("f4"))
    np.testing.assert_allclose(mean, np.linalg.solve(precision, shift)[..., 0], atol=1e-3)
    upper = np.linalg.cholesky(precision, upper=True)
    np.testing.assert_allclose(deviation, np.linalg.solve(upper, normals)[..., 0], atol=1e-3)


def test_overrelaxation_keeps_the_distribution_and_crosses_the_mean(rng):
    current = rng.normal(3, 2, 20_000)
    moved = overrelaxed(current, np.full(20_000, 3.0), rng.normal(0, 2, 20_000), 0.8)
    assert stats.kstest(moved, stats.norm(3, 2).cdf).pvalue > 0.01
    assert np.corrcoef(current, moved)[0, 1] == pytest.approx(-0.8, abs=0.01)


def test_wishart_draws_have_scipys_moments(rng):
    scatter = np.array([[2, 1, 0.5], [1, 3, -1], [0.5, -1, 1]])
    draws = np.array([wishart(rng, 5, scatter) for _ in range(4000)])
    oracle = stats.wishart(5, np.linalg.inv(scatter))
    np.testing.assert_allclose(draws.mean(axis=0), oracle.mean(), rtol=0.05)
    np.testing.assert_allclose(draws.var(axis=0), oracle.var(), rtol=0.15)


def side_of(own, partner, rating, width, rng):
    above = prior.Prior(who_rated_what(own, partner, 0, rng), width)
    above.precision = positive_definite(rng, width)
    above.mean = rng.normal(size=above.mean.shape).astype("f4")
    return Side(evidence.Evidence(own, partner, rating, width), above, rng)


def partners_of(count, width, rng):
    ids = np.arange(count)
    other = side_of(ids, ids, np.zeros(count, "f4"), width, rng)
    other.rows = rng.normal(size=(count, width)).astype("f4")
    other.noise.weight = rng.uniform(0.3, 3, count).astype("f4")
    return other


def regression(other, partner, rating, weight, prior_mean, prior_precision):
    """The textbook posterior of a weighted linear regression: its mean and covariance."""
    design = np.column_stack([other.rows[partner, :-1], np.ones(len(partner))])
    weighted = design.T * weight * other.noise.weight[partner]
    covariance = np.linalg.inv(prior_precision + weighted @ design)
    shift = prior_precision @ prior_mean + weighted @ (rating - other.rows[partner, -1])
    return covariance @ shift, covariance


@pytest.mark.parametrize(("block", "batch"), [(1, 1), (150, 100), (1 << 17, 1 << 20)])
def test_rows_expect_their_regression_however_they_are_batched(rng, monkeypatch, block, batch):
    monkeypatch.setattr(evidence, "BLOCK", block)
    monkeypatch.setattr(evidence, "BATCH", batch)
    own = rng.permutation(np.repeat(np.arange(9), [30, 14, 13, 7, 4, 4, 2, 1, 1]))
    partner, rating = rng.integers(20, size=len(own)), rng.normal(size=len(own)).astype("f4")
    side, other = side_of(own, partner, rating, 4, rng), partners_of(20, 4, rng)
    side.noise.weight = weight = rng.uniform(0.3, 3, 9).astype("f4")
    means, precision = side.prior.mean, side.prior.precision
    side.update(other, 0.8, rng)

    for row in range(9):
        mine = own == row
        mean, _ = regression(other, partner[mine], rating[mine], weight[row], means[row], precision)
        np.testing.assert_allclose(side.expected[row], mean, atol=1e-3)
    errors = rating - product(side.rows, other.rows)[own, partner]
    sums = np.bincount(own, other.noise.weight[partner] * errors**2)
    for span, grams in side.evidence.grams(other.rows, other.noise.weight):
        found = evidence.squared_errors(grams, side.rows[span])
        np.testing.assert_allclose(found, sums[span], rtol=1e-3, atol=1e-4)


def test_rows_are_drawn_from_their_regression(rng):
    copies, partner, rating = 20_000, np.arange(4), np.array([1, -1, 0.5, 2], "f4")
    own = np.repeat(np.arange(copies), 4)
    side = side_of(own, np.tile(partner, copies), np.tile(rating, copies), 3, rng)
    other = partners_of(4, 3, rng)
    side.prior.mean[:] = [0.5, -1, 2]
    expected = regression(other, partner, rating, 1, side.prior.mean[0], side.prior.precision)
    side.update(other, 0.0, rng)
    assert_gaussian(side.rows, *expected)


def test_coefficients_are_drawn_from_the_dense_kronecker_posterior(rng):
    columns = np.linalg.qr(rng.normal(size=(7, 3)))[0]
    rows, strength, band = rng.normal(size=(7, 2)), np.array([3, 1, 0.2]), np.array([0, 1, 1])
    precision, coefficient_precision = positive_definite(rng, 2), positive_definite(rng, 2)
    gain = np.array([0.5, 2])
    above, draws = prior.Prior(Features(columns, strength, band), 2), []
    for _ in range(2000):
        above.precision, above.coefficient_precision = precision, coefficient_precision
        above.gain = gain
        above.update(rows, 0.0, rng)
        draws.append(above.coefficients.ravel())

    design, weights = np.kron(columns, np.eye(2)), np.kron(np.eye(7), precision)
    penalty = np.kron(np.diag(1 / (strength * gain[band])), coefficient_precision)
    covariance = np.linalg.inv(design.T @ weights @ design + penalty)
    assert_gaussian(np.array(draws), covariance @ design.T @ weights @ rows.ravel(), covariance)


def test_redrawing_rows_from_the_prior_leaves_the_hyperpriors_in_place(rng):
    """Geweke's test: with any conditional wrong, this chain drifts off the stated priors."""
    columns = np.linalg.qr(rng.normal(size=(4, 3)))[0]
    above = prior.Prior(Features(columns, np.array([2, 1, 0.3]), np.array([0, 1, 1])), 2)
    seen = []
    for _ in range(5000):
        rows = above.mean + rng.multivariate_normal([0, 0], np.linalg.inv(above.precision), 4)
        above.update(rows, 0.5, rng)
        precisions = np.diag(above.precision), np.diag(above.coefficient_precision)
        seen.append([*np.concatenate(precisions), *(1 / above.gain)])
    means, rows_worth = np.mean(seen, axis=0), prior.PRIOR_ROWS
    expected = (rows_worth + 3) / (rows_worth * prior.PRIOR_VARIANCE)
    np.testing.assert_allclose(means[:4], expected, rtol=0.03)
    np.testing.assert_allclose(means[4:], 1, rtol=0.15)


def test_noise_chain_agrees_with_quadrature(rng):
    counts, errors, shape = np.array([60, 25, 2]), np.array([20.0, 70.0, 1.0]), noise.LIKENESS
    level, weight = np.linspace(0.01, 8, 400)[:, None, None], np.linspace(0.005, 12, 600)[:, None]
    joint = stats.gamma.pdf(weight, shape, scale=1 / (shape * level))
    joint = joint * weight ** (counts / 2) * np.exp(-weight * errors / 2)
    marginal = integrate.trapezoid(joint, axis=1)
    posterior = np.exp(-level.ravel()) * marginal.prod(axis=1)
    given_level = integrate.trapezoid(joint * weight, axis=1) / marginal

    chain, seen = noise.Noise(counts), []
    for _ in range(8000):
        chain.update(errors, rng)
        seen.append([chain.level, *chain.weight])
    expected = np.average(np.column_stack([level.ravel(), given_level]), 0, posterior)
    np.testing.assert_allclose(np.mean(seen, axis=0), expected, rtol=0.02)


def test_features_are_the_principal_components_beside_activity(rng):
    rated = rng.random((40, 18)) < rng.uniform(0.3, 0.8, (40, 1))
    columns, strength, _ = who_rated_what(*np.nonzero(rated), 5, rng)
    np.testing.assert_allclose(columns.T @ columns, np.eye(7), atol=1e-5)

    choices = rated * rated.sum(axis=0) ** RARITY
    choices /= np.linalg.norm(choices, axis=1, keepdims=True)
    simple = np.column_stack([np.ones(40), np.log(rated.sum(axis=1))])
    left, singular, _ = np.linalg.svd(choices - simple @ np.linalg.lstsq(simple, choices)[0])
    np.testing.assert_allclose(np.abs(left[:, :5].T @ columns[:, 2:]), np.eye(5), atol=1e-3)
    np.testing.assert_allclose(strength[2:] / strength[2], (singular[:5] / singular[0]) ** 2, 1e-3)
    np.testing.assert_allclose(columns[:, :2] @ columns[:, :2].T @ simple, simple, atol=1e-4)


def averaged(rng, draws, width):
    counts = rng.integers(1, 50, 9), rng.integers(1, 50, 14)
    average, exact = Average(*counts, width), 0
    for _ in range(draws):
        users, items = (rng.normal(1, 1, (len(c), 4)).astype("f4") for c in counts)
        average.add(users, items)
        exact += product(users, items) / draws
    return counts, *average.result(), exact


@quick
@given(draws=st.integers(1, 40), seed=st.integers(0, 99))
def test_average_is_exact_when_wide_enough(draws, seed):
    counts, users, items, exact = averaged(np.random.default_rng(seed), draws, width=9)
    np.testing.assert_allclose(product(users, items), exact, atol=5e-3)
    effect = np.average(exact, axis=1, weights=counts[1])
    np.testing.assert_allclose(
        users[:, -1], effect - np.average(effect, weights=counts[0]), atol=1e-4
    )


def test_average_is_cut_to_the_best_weighted_approximation(rng):
    counts, users, items, exact = averaged(rng, draws=2, width=3)
    weights = np.sqrt(np.outer(*counts))
    singular = np.linalg.svdvals(weights * (exact - users[:, -1:] - items[:, -1]))
    assert users.shape == (9, 4)
    lost = np.linalg.norm(weights * (exact - product(users, items)))
    assert lost == pytest.approx(np.linalg.norm(singular[3:]), rel=1e-3)


@pytest.mark.parametrize("step", [1, 0.5, 1e-6], ids=["whole", "halves", "continuous"])
def test_recovers_a_planted_matrix_better_than_one_rating_shows_it(rng, step):
    truth = planted(rng)
    rated = rng.random(truth.shape) < 0.4
    ratings = np.round(rng.normal(truth, 0.4) / step) * step
    errors = predictions(rows_of(rated, ratings)) - truth
    assert rms(errors[~rated]) < 0.55 * rms(ratings - truth)


def test_learns_taste_from_who_rated_what(rng):
    """Two camps that mostly rate their own items. One noisy rating hardly shows a user's camp."""
    camp, shelf = rng.choice([-1, 1], (400, 1)), rng.choice([-1, 1], 60)
    rated = rng.random((400, 60)) < np.where(camp == shelf, 0.2, 0.01)
    truth = 3 + 0.4 * camp + np.zeros(60)
    rows = rows_of(rated, rng.normal(truth, 1))
    informed, blind = (rms(predictions(rows, features=n) - truth) for n in (192, 0))
    assert informed < 0.75 * blind


def test_erratic_users_count_for_less(rng, monkeypatch):
    truth = planted(rng)
    rated, spread = rng.random(truth.shape) < 0.5, np.repeat([0.2, 1.5], 75)[:, None]
    rows = rows_of(rated, rng.normal(truth, spread))
    weighted = rms((predictions(rows) - truth)[:75])
    monkeypatch.setattr(noise, "LIKENESS", 1e6)
    assert weighted < 0.7 * rms((predictions(rows) - truth)[:75])


def test_finds_no_structure_in_noise(rng):
    rated = rng.random((150, 100)) < 0.3
    assert rms(predictions(rows_of(rated, rng.normal(3, 1, rated.shape))) - 3) < 0.2


def test_ratings_without_noise_are_fitted_closely(rng):
    truth = 3 + 2 * np.outer(rng.choice([-1, 1], 1500), rng.choice([-1, 1], 12))
    rated = rng.random(truth.shape) < 0.8
    assert rms(predictions(rows_of(rated, truth), sweeps=100) - truth) < 0.05


@pytest.fixture
def small(rng):
    truth = planted(rng, 30, 20)
    return rows_of(rng.random(truth.shape) < 0.5, rng.normal(truth, 0.3))


def test_the_seed_alone_decides_the_draws(small):
    first = predictions(small, sweeps=8)
    np.testing.assert_array_equal(first, predictions(small, sweeps=8))
    assert rms(first - predictions(small, seed=1, sweeps=8)) > 0.01


@pytest.mark.parametrize("option", [{"embedding": 2}, {"features": 3}, {"sweeps": 1}], ids=str)
def test_each_option_changes_the_result(small, option):
    changed = predictions(small, **{"sweeps": 8, **option})
    assert rms(changed - predictions(small, sweeps=8)) > 0.01


@pytest.mark.parametrize(("key", "value"), [("embedding", 257), ("features", -1), ("sweeps", 0)])
def test_options_out_of_range_are_refused(key, value):
    with pytest.raises(UserError, match=f"model.{key}={value}"):
        BayesMF.parse({"name": "bayes_mf", key: value}, "model")


def test_predictions_follow_a_change_of_units(small):
    narrow = replace(small, rating=2 + small.rating / 64)
    found = (predictions(narrow, sweeps=6) - 2) * 64
    np.testing.assert_allclose(found, predictions(small, sweeps=6), atol=0.01)


def test_ids_without_ratings_change_nothing(small):
    spaced = Rows(2 * small.user + 1, 3 * small.item, small.rating, 61, 60)
    found = predictions(spaced, sweeps=6)[1::2, ::3]
    np.testing.assert_allclose(found, predictions(small, sweeps=6), atol=1e-5)


@quick
@given(
    st.dictionaries(
        st.tuples(st.integers(0, 4), st.integers(0, 4)), st.sampled_from([1, 2.5, 5]), min_size=1
    )
)
def test_the_tiniest_data_gets_sane_predictions(ratings):
    matrix = np.zeros((5, 5))
    matrix[tuple(zip(*ratings, strict=True))] = list(ratings.values())
    found, values = predictions(rows_of(matrix > 0, matrix), sweeps=15), matrix[matrix > 0]
    assert np.all(np.abs(found - values.mean()) <= 1.5 * np.ptp(values) + 1e-6)


@pytest.mark.parametrize(("shape", "density"), [((700, 500), 0.6), ((6000, 900), 0.004)])
def test_memory_estimate_is_close_above_the_peak(rng, shape, density):
    rated = rng.random(shape, "f4") < density
    rows, short = rows_of(rated, rng.random(shape, "f4")), model(sweeps=8)
    tracemalloc.start()
    try:
        short.solve(rows, 0)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < short.memory(len(rows), sum(shape)) < 3 * peak


def test_the_formula_is_the_table_product(small):
    from ratinglab.training.fit import fit
    from ratinglab.training.recipe import Recipe
    from ratinglab.training.scale import Scale

    predictor = fit(Recipe(model(sweeps=6)), small, Scale(1, 5)).predictor
    expected = predictions(small, sweeps=6)[small.user, small.item]
    found = predictor.predict(small.user, small.item, clip=False)
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_reading_the_settings_loads_nothing_heavy():
    code = "import sys, ratinglab.models.bayes_mf; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"scipy", "tensorflow"} & set(loaded.stdout.split())
