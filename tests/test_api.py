"""The Python interface, as a notebook uses it."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import PROJECT, make_rows

import ratinglab
from ratinglab.data.prepare import prepare
from ratinglab.data.prepared import Role
from ratinglab.data.settings import DatasetSettings, SplitSettings

pytestmark = pytest.mark.xdist_group("serving")

SMALL = {"split": "holdout", "workers": 1, "train.batch_size": 16}


@pytest.fixture(scope="module")
def ratings():
    rows = make_rows()
    return pd.DataFrame({"userId": rows.user, "movieId": rows.item, "rating": rows.rating})


@pytest.fixture(scope="module")
def notebook(ratings, tmp_path_factory, empty_database):
    folder = tmp_path_factory.mktemp("notebook")
    shutil.copy(empty_database, folder)
    return ratinglab.Lab(ratings, SMALL, folder=folder, quiet=True, experiment="notes")


@pytest.fixture(scope="module")
def swept(notebook):
    return notebook.sweep(model=["bias", "mf"], seed=range(2), train={"epochs": 1})


@pytest.fixture(scope="module")
def model(notebook):
    return notebook.fit(model="bias")


def test_a_sweep_is_a_frame_and_compare_reads_the_same_runs(notebook, swept):
    assert list(swept.columns[:2]) == ["model", "seed"]
    assert swept["model"].tolist()[-2:] == ["mf", "mf"]
    assert set(swept["outcome"]) == {"finished"}
    summary = notebook.compare(by="model").comparison.summary.set_index("group")
    assert summary["mean"].to_dict() == pytest.approx(
        swept.groupby("model")["mae"].mean().to_dict()
    )


def test_evaluate_finds_the_trial_that_a_file_of_the_same_ratings_would_give(
    notebook, ratings, swept, tmp_path
):
    ratings.sample(frac=1, random_state=0).to_csv(tmp_path / "ratings.csv", index=False)
    folder = notebook.workspace.root
    lab = ratinglab.Lab(tmp_path / "ratings.csv", SMALL, folder=folder, quiet=True)
    row = lab.evaluate({"train.epochs": 1}, model="mf", seed=np.int64(1), experiment="notes")
    assert row["run_id"] == swept["run_id"].iloc[-1]


@pytest.mark.parametrize(("name", "trains"), [("mf", [Role.TRAIN]), ("bias", list(Role)[:2])])
def test_the_logged_mae_is_that_of_a_saved_models_predictions(
    notebook, ratings, swept, tmp_path, name, trains
):
    split = SplitSettings(name="holdout")
    data = prepare(DatasetSettings(name="file"), split, notebook.workspace, frame=ratings)
    rows, roles = data.rows, data.roles(0)
    user, item = pd.Index(data.user_ids)[rows.user], pd.Index(data.item_ids)[rows.item]
    frame = pd.DataFrame({"user": user, "item": item, "rating": rows.rating})
    lab = ratinglab.Lab(frame[np.isin(roles, trains)], SMALL, folder=tmp_path, quiet=True)
    saved = lab.fit({"train.epochs": 1}, model=name).save(tmp_path / "model")

    scored = frame[roles == Role.TEST]
    error = ratinglab.load(saved).predict(scored)["prediction"] - scored["rating"]
    logged = swept["mae"][swept["model"] == name].iloc[0]
    assert error.abs().mean() == pytest.approx(logged, abs=1e-6)


def test_refit_and_the_export_command_give_one_model(notebook, swept, tmp_path, monkeypatch):
    from ratinglab import cli

    model = notebook.refit()
    assert model.facts["run"]["id"] in set(swept["run_id"][swept["mae"] == swept["mae"].min()])
    monkeypatch.chdir(notebook.workspace.root)
    assert cli.main(["export", f"output={tmp_path / 'model'}"]) == 0
    pd.testing.assert_frame_equal(ratinglab.load(tmp_path / "model").recommend(), model.recommend())


def test_ids_may_be_numbers_and_come_back_as_text(model):
    pairs = pd.DataFrame({"user": [3.0, 4.0], "item": [5, 6]}, index=["a", "b"])
    found = model.predict(pairs)
    assert found[["user", "item", "known"]].to_dict("index") == {
        "a": {"user": "3", "item": "5", "known": True},
        "b": {"user": "4", "item": "6", "known": True},
    }
    pd.testing.assert_frame_equal(model.recommend(3), model.recommend(["3"]))
    assert list(model.recommend([])) == ["user", "rank", "item", "prediction", "known"]
    with pytest.warns(UserWarning, match="1 of 2 new ratings are left out"):
        assert set(model.recommend(ratings={5: 4, 999: 1})["user"]) == {"new"}


def test_items_are_listed_with_their_counts(model, ratings):
    counts = ratings["movieId"].astype(str).value_counts().to_dict()
    assert model.items.set_index("item")["ratings"].to_dict() == counts


def test_a_later_edit_of_the_frame_does_not_reach_the_lab(ratings, model, tmp_path):
    mine = ratings.copy()
    lab = ratinglab.Lab(mine, folder=tmp_path, quiet=True)
    mine.loc[:9, "rating"] = 1
    assert lab.fit(model="bias").facts["data_digest"] == model.facts["data_digest"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda lab: lab.evaluate(model=["bias", "mf"]), r"use sweep\(\)"),
        (lambda lab: lab.evaluate(study="quick"), r"use sweep\(\)"),
        (lambda lab: lab.evaluate("mf"), "settings must be a dict"),
        (lambda lab: lab.fit(model="fm"), "unknown model 'fm'"),
        (lambda lab: lab.fit(modle="mf"), "did you mean model"),
        (lambda lab: lab.sweep(seed=[]), "between 1 and"),
        (lambda lab: lab.sweep(model={"mf"}), "must be text, a number or a list"),
        (lambda lab: ratinglab.Lab([(1, 2, 3)]), "got a list"),
    ],
)
def test_mistakes_are_named(notebook, mistake, message):
    with pytest.raises(ratinglab.UserError, match=message):
        mistake(notebook)


def test_importing_the_package_loads_no_heavy_library():
    script = "import ratinglab, sys; print({'pandas', 'mlflow', 'tensorflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_manuals_examples_run(ratings, tmp_path, empty_database, monkeypatch):
    shutil.copy(empty_database, tmp_path)
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    monkeypatch.chdir(tmp_path)
    manual = (PROJECT / "docs/python.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names := {})
    assert (tmp_path / "reports/default/report.html").exists()
    assert names["model"].facts["run"]["id"] in set(names["trials"]["run_id"])
