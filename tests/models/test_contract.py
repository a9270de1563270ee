"""What every model promises. A YAML file in conf/model puts a model under test."""

from dataclasses import replace

import numpy as np
import pytest
from support import PROJECT, make_rows, recipe

from ratinglab.training.fit import fit
from ratinglab.training.scale import Scale

MODELS = sorted(file.stem for file in (PROJECT / "conf" / "model").glob("*.yaml"))

# The last user and the last item have no ratings.
ROWS = replace(make_rows(users=120, each=25), n_users=121, n_items=41)
HELD = np.arange(len(ROWS)) % 5 == 0
TRAIN, TEST = ROWS[~HELD], ROWS[HELD]


def fitted(name, arguments="", rows=TRAIN):
    chosen = recipe(f"model={name} train.batch_size=64 train.epochs=15 {arguments}")
    return fit(chosen, rows, Scale(1, 5)).predictor


@pytest.fixture(
    scope="module", params=[pytest.param(m, marks=pytest.mark.xdist_group(m)) for m in MODELS]
)
def predictor(request):
    return fitted(request.param)


def ids(*values):
    return np.array(values, "int32")


def test_it_beats_the_mean_and_stays_on_the_scale(predictor):
    predicted = predictor.predict(TEST.user, TEST.item)
    assert np.sqrt(np.mean((predicted - TEST.rating) ** 2)) < 0.8 * TEST.rating.std()
    assert predicted.min() >= 1
    assert predicted.max() <= 5


def test_the_same_seed_gives_the_same_model(predictor):
    np.testing.assert_array_equal(
        fitted(predictor.model.name).weights.table, predictor.weights.table
    )


def test_a_pair_gets_the_same_prediction_alone_together_and_shuffled(predictor):
    pairs = TEST[:100]
    together = predictor.predict(pairs.user, pairs.item)
    alone = [
        predictor.predict(ids(u), ids(i))[0] for u, i in zip(pairs.user, pairs.item, strict=True)
    ]
    order = np.random.default_rng(0).integers(0, 100, 40_000)
    np.testing.assert_array_equal(alone, together)
    np.testing.assert_array_equal(
        predictor.predict(pairs.user[order], pairs.item[order]), together[order]
    )


def test_unknown_and_untrained_ids_get_the_mean_plus_the_known_sides_offset(predictor):
    mean = TRAIN.rating.mean()

    def offset(ratings):
        return (ratings - mean).sum() / (len(ratings) + 5)

    user, item = ids(-1, 120, 7, 7, -1, 7), ids(3, 3, -1, 40, -1, 3)
    of_item, of_user = offset(TRAIN.rating[TRAIN.item == 3]), offset(TRAIN.rating[TRAIN.user == 7])
    expected = mean + np.array([of_item, of_item, of_user, of_user, 0])
    np.testing.assert_allclose(predictor.predict(user, item)[:5], expected, atol=1e-5)
    assert predictor.known(user, item).tolist() == [False] * 5 + [True]


def test_no_pairs_give_no_predictions(predictor):
    assert predictor.predict(ids(), ids()).shape == (0,)


@pytest.mark.parametrize("name", MODELS)
def test_its_yaml_file_and_its_class_agree_on_the_defaults(name):
    model = recipe(f"model={name}").model
    assert model == type(model)(name=name)
