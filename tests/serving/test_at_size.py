"""Accuracy on real ratings, and memory on a large catalogue."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import pytest

import ratinglab
from ratinglab.data.prepare import prepare
from ratinglab.data.settings import DatasetSettings, SplitSettings
from ratinglab.workspace import Workspace

pytestmark = pytest.mark.xdist_group("serving")


def test_ten_ratings_of_users_held_out_of_movielens_beat_the_biases(tmp_path):
    rows = prepare(DatasetSettings(name="ml-100k"), SplitSettings(), Workspace(tmp_path)).rows
    ratings = pd.DataFrame({"user": rows.user, "item": rows.item, "rating": rows.rating})
    ratings = ratings.sample(frac=1, random_state=0)
    held = ratings["user"] % 4 == 0
    early = ratings.groupby("user").cumcount() < 10
    given, scored = ratings[held & early], ratings[held & ~early]
    lab = ratinglab.Lab(ratings[~held], folder=tmp_path, quiet=True)

    def rmse(model, ratings):
        found = model.predict(scored, ratings, notify=lambda _: None)
        return np.sqrt(np.mean((found["prediction"] - scored["rating"]) ** 2))

    bias = lab.fit(model="bias")
    biases_alone = rmse(bias, given)
    assert biases_alone < rmse(bias, None) - 0.03
    assert rmse(lab.fit({"model.sweeps": 30}, model="bayes_mf"), given) < biases_alone - 0.008


def test_top_ten_for_every_user_of_a_large_catalogue_takes_bounded_memory(tmp_path):
    """All the scores at once would take 1.2 GB."""
    users, items, rng = 5_000, 60_000, np.random.default_rng(0)
    row = np.arange(2 * items)
    ratings = pd.DataFrame(
        {"user": rng.permutation(row) % users, "item": row % items, "rating": 1 + row % 7 % 5}
    )
    model = ratinglab.Lab(ratings, folder=tmp_path, quiet=True).fit(model="bias")
    process, done = psutil.Process(), threading.Event()

    def growth():
        sizes = [process.memory_info().rss]
        while not done.wait(0.005):
            sizes.append(process.memory_info().rss)
        return max(sizes) - sizes[0]

    with ThreadPoolExecutor(1) as watcher:
        grown = watcher.submit(growth)
        try:
            found = model.recommend(top=10)
        finally:
            done.set()
    assert grown.result() < 300e6
    assert found["user"].tolist() == model.users.repeat(10).tolist()
    last = model.users[-1]
    unrated = model.item_ids.difference(ratings["item"][ratings["user"] == int(last)].astype(str))
    scores = model.predict(pd.DataFrame({"user": last, "item": unrated}))["prediction"]
    np.testing.assert_allclose(found["prediction"][-10:], scores.nlargest(10), atol=1e-5)
