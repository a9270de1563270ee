"""What holds for an export of any model."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares

from ratinglab.data.prepare import prepare
from ratinglab.training.scale import Scale
from ratinglab.workspace import Workspace

pytestmark = pytest.mark.xdist_group("serving")


def all_pairs(users, items):
    return pd.MultiIndex.from_product([users, items], names=["user", "item"]).to_frame(index=False)


def test_predictions_equal_the_engines(study, name):
    from ratinglab.training.fit import fit

    trial = study.trial_of[name]
    data = prepare(trial.dataset, trial.split, Workspace(study.folder))
    epochs = int(study.run_of[name].data.metrics.get("best_epoch", 0)) or None
    engine = fit(trial.recipe, data.rows, Scale(*data.scale), epochs=epochs).predictor

    user, item = np.indices((len(data.user_ids), len(data.item_ids)), np.int32).reshape(2, -1)
    found = study.model(name).predict(all_pairs(data.user_ids, data.item_ids))
    np.testing.assert_array_equal(found["prediction"], engine.predict(user, item))
    assert found["known"].all()
    assert study.model(name).facts["epochs"] == epochs


def test_a_pair_gets_one_prediction_singly_together_and_shuffled(study, name):
    model = study.model(name)
    pairs = study.ratings.sample(100, random_state=0)
    pairs.iloc[::9, 0] = "stranger"
    together = model.predict(pairs)
    shuffled = model.predict(pairs.sample(frac=1, random_state=1))
    singly = pd.concat(model.predict(pairs[at : at + 1]) for at in range(len(pairs)))
    pd.testing.assert_frame_equal(shuffled.loc[pairs.index], together, check_exact=True)
    pd.testing.assert_frame_equal(singly, together, check_exact=True)


def test_an_unknown_id_gets_the_mean_and_the_known_sides_offset(study, name):
    ratings = study.ratings
    mean = ratings["rating"].mean()

    def offset(side, one):
        own = ratings["rating"][ratings[side] == one]
        return (own - mean).sum() / (len(own) + 5)

    pairs = pd.DataFrame({"user": ["07", "007", "07", "7"], "item": ["1e3", "?", "?", "1e3"]})
    found = study.model(name).predict(pairs)
    assert found["known"].tolist() == [False, False, False, True]
    expected = mean + np.array([offset("item", "1e3"), offset("user", "007"), 0])
    np.testing.assert_allclose(found["prediction"][:3], expected, atol=1e-5)


@pytest.mark.parametrize("users", [slice(None), slice(1)], ids=["all", "one"])
def test_recommendations_are_the_best_of_all_unrated_pairs(study, name, users):
    model = study.model(name)
    scored = model.predict(all_pairs(model.users[users], model.item_ids)).set_index(
        ["user", "item"]
    )["prediction"]
    unrated = scored.drop(
        pd.MultiIndex.from_frame(study.ratings[["user", "item"]]), errors="ignore"
    )
    best = unrated.sort_values(ascending=False).groupby("user").head(5)

    found = model.recommend(model.users[users], top=5)
    assert found["user"].tolist() == model.users[users].repeat(5).tolist()
    assert found["rank"].tolist() == [1, 2, 3, 4, 5] * len(model.users[users])
    chosen = found.set_index(["user", "item"])["prediction"]
    assert chosen.index.is_unique
    np.testing.assert_array_equal(chosen, unrated[chosen.index])
    for user, values in chosen.groupby("user"):
        np.testing.assert_allclose(values, best[user], atol=1e-5)


def test_a_new_users_row_is_the_most_probable_one(study, name):
    """SciPy finds it from the definition, with slopes of its own."""
    import tensorflow as tf

    from ratinglab.training.network import Embedded, Network

    model = study.model(name)
    predictor, prior = model.trained.predictor, model.prior
    mine = study.ratings[study.ratings["user"] == "u20"][:10]
    items = Embedded.of(tf.constant(predictor.weights.table[len(model.users) :]))
    rated = model.item_ids.get_indexer(mine["item"])

    def predicted(z):
        row = Embedded.of(tf.constant([prior.centre + z @ prior.axes], tf.float32))
        return predictor.model.formula(Network(*predictor.tensors[1]), row, items).numpy()[:, 0]

    def residuals(shifted):  # the differences' steps are relative, so keep away from 0
        z = shifted - 1
        return np.concatenate([z, (mine["rating"] - predicted(z)[rated]) / prior.noise])

    best = least_squares(residuals, np.ones(len(prior.axes)), diff_step=1e-2, max_nfev=8).x - 1
    found = model.predict(all_pairs(["me"], model.item_ids), mine[["item", "rating"]])
    assert found["known"].all()
    np.testing.assert_allclose(found["prediction"], predicted(best).clip(1, 5), atol=0.08)


def test_a_new_user_is_offered_unrated_items_and_leaves_the_model_as_it_was(study, name):
    model = study.model(name)
    before = model.recommend("u20")
    mine = study.ratings[study.ratings["user"] == "u20"].set_index("item")["rating"].to_dict()

    found = model.recommend(["me", "u20"], top=1000, ratings=mine)
    offered = found[found["user"] == "me"]
    assert set(offered["item"]) == set(model.item_ids) - set(mine)
    assert offered["prediction"].is_monotonic_decreasing
    np.testing.assert_array_equal(model.predict(offered, mine)["prediction"], offered["prediction"])
    # The same ratings give nearly the taste that training found.
    both = found.pivot(index="item", columns="user", values="prediction")
    assert both["me"].corr(both["u20"]) > 0.9
    pd.testing.assert_frame_equal(model.recommend("u20"), before)
    assert not model.recommend("me")["known"].any()
