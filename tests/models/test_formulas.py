"""The formulas that Keras does not check, against NumPy."""

from itertools import combinations

import numpy as np
import pytest
from support import make_rows, recipe

from ratinglab.training.fit import fit
from ratinglab.training.scale import Scale

ROWS = make_rows()


def fitted(arguments):
    predictor = fit(recipe(f"{arguments} train.epochs=2"), ROWS, Scale(1, 5)).predictor
    table = predictor.weights.table.astype(float)
    predicted = predictor.predict(ROWS.user, ROWS.item, clip=False)
    return predicted, table[ROWS.user], table[ROWS.n_users + ROWS.item], predictor.weights


@pytest.mark.parametrize("biases", [False, True])
def test_mf_is_a_dot_product(biases):
    predicted, p, q, _ = fitted(f"model=mf model.embedding=5 model.biases={biases} dropout=0.3")
    expected = (p[:, :-1] * q[:, :-1]).sum(axis=1)
    expected += (ROWS.rating.mean() + p[:, -1] + q[:, -1]) * biases
    np.testing.assert_allclose(predicted, expected, atol=1e-5)
    assert p[:, -1].any() == biases


@pytest.mark.parametrize("depth", [0, 2])
def test_mlp_is_relu_layers_as_wide_as_their_input_under_a_sigmoid(depth):
    predicted, p, q, weights = fitted(f"model=mlp model.embedding=5 model.depth={depth}")
    *hidden, output = (weights.dense[name] for name in sorted(weights.dense))
    assert [layer.shape for layer in hidden] == [(11, 10)] * depth
    x = np.hstack([p[:, :-1], q[:, :-1]])
    for layer in hidden:
        x = np.maximum(x @ layer[:-1] + layer[-1], 0)
    expected = 1 + 4 / (1 + np.exp(-(x @ output[:-1] + output[-1])))
    np.testing.assert_allclose(predicted, expected[:, 0], atol=1e-5)


def test_bias_is_ridge_regression_on_indicators():
    predicted, *_ = fitted("model=bias model.user_l2=7 model.item_l2=2")
    design = np.hstack([np.eye(ROWS.n_users)[ROWS.user], np.eye(ROWS.n_items)[ROWS.item]])
    penalty = np.diag([7.0] * ROWS.n_users + [2.0] * ROWS.n_items)
    mean = ROWS.rating.mean()
    biases = np.linalg.solve(design.T @ design + penalty, design.T @ (ROWS.rating - mean))
    np.testing.assert_allclose(predicted, mean + design @ biases, atol=1e-5)


@pytest.mark.parametrize("model", ["mf", "mlp"])
def test_each_of_the_posts_settings_acts_on_its_own(model):
    plain = f"model={model} model.embedding=5 train.l2=0 optimizer.weight_decay=0 dropout=0"
    changes = "train.l2=0.1", "optimizer.weight_decay=1", "dropout=0.3", "train.clip=1e-6"
    found = [fitted(f"{plain} {one}")[0] for one in ("", "train.schedule=constant", *changes)]
    for left, right in combinations(found, 2):
        assert np.abs(left - right).max() > 1e-4
