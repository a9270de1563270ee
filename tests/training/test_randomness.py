"""Dropout masks and initial weights have the distributions that they claim."""

import numpy as np
import pytest
import tensorflow as tf
from scipy import stats
from support import make_rows, recipe

from ratinglab.training.dropout import Dropout, dropout_constants
from ratinglab.training.initial import initial_weights

NORMAL = np.random.default_rng(0).standard_normal((2000, 200)).astype("float32")


@tf.function(jit_compile=True)
def _twice(constants, seed, step, x):
    dropout = Dropout(constants, seed, step)
    return dropout(x), dropout(x)


def dropped(kind, rate, x, seed=0, step=0):
    constants = tf.constant(dropout_constants(kind, rate))
    results = _twice(constants, tf.constant(seed, tf.uint32), tf.constant(step), x)
    return [result.numpy() for result in results]


@pytest.mark.parametrize("rate", [0.05, 0.2, 0.5])
def test_inverted_dropout_keeps_the_mean(rate):
    result, _ = dropped("inverted", rate, np.ones_like(NORMAL))
    assert (result == 0).mean() == pytest.approx(rate, abs=0.003)
    assert result.mean() == pytest.approx(1, abs=0.005)
    assert result.var() == pytest.approx(rate / (1 - rate), rel=0.03)


@pytest.mark.parametrize("rate", [0.05, 0.1, 0.5])
def test_alpha_dropout_keeps_mean_and_variance(rate):
    result, _ = dropped("alpha", rate, NORMAL)
    assert np.unique(result, return_counts=True)[1].max() / result.size == pytest.approx(rate, 0.03)
    assert result.mean() == pytest.approx(0, abs=0.005)
    assert result.var() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("kind", ["inverted", "alpha"])
def test_a_rate_of_zero_changes_nothing(kind):
    np.testing.assert_array_equal(dropped(kind, 0.0, NORMAL)[0], NORMAL)


def test_masks_are_unrelated_across_calls_steps_seeds_and_positions():
    ones = np.ones_like(NORMAL)
    first, second = dropped("inverted", 0.5, ones)
    others = [second, np.roll(first, 1, 0), np.roll(first, 1, 1)]
    others += [*dropped("inverted", 0.5, ones, step=1), *dropped("inverted", 0.5, ones, seed=1)]
    correlations = np.corrcoef([mask.ravel() for mask in [first, *others]])
    assert np.abs(correlations - np.eye(len(correlations))).max() < 0.007


def test_each_activation_starts_from_its_own_distribution():
    def start(arguments):
        chosen = recipe(f"model=double {arguments}")
        return initial_weights(chosen.model, chosen.activation.init, make_rows(), 0)

    relu, selu = start("activation=relu"), start("activation=selu")
    np.testing.assert_array_equal(relu.table, selu.table)
    assert stats.kstest(relu.table[:, :-1].ravel(), stats.norm(0, 0.1).cdf).pvalue > 0.01
    assert not relu.table[:, -1].any()
    assert stats.kstest(relu.dense["hidden_0"].ravel(), stats.norm(0, 0.1).cdf).pvalue > 0.01

    kernel, bias = selu.dense["hidden_0"][:-1], selu.dense["hidden_0"][-1]
    lecun = stats.truncnorm(-2, 2, scale=200**-0.5 / stats.truncnorm(-2, 2).std())
    assert stats.kstest(kernel.ravel(), lecun.cdf).pvalue > 0.01
    assert not bias.any()

    mixed = start("activation=relu activation.init=lecun")
    np.testing.assert_array_equal(mixed.dense["hidden_0"], selu.dense["hidden_0"])
