"""The anime study through real DVC, on generated files in Kaggle's layout."""

import json
import shutil

import pandas as pd
from support import PROJECT, make_rows
from test_pipeline import Project

PARAMS = """\
study: anime_sample
trials: 2
workers: 2
split: {seed: 0}
dataset: {min_item_ratings: 5, min_user_ratings: 5}
model.embedding: 4
model.depth: 1
train.batch_size: 64
"""


def test_dvc_runs_the_whole_study_and_then_has_nothing_to_do(tmp_path):
    project, rows = Project(tmp_path, None), make_rows()
    for name in ("src", "conf"):
        shutil.copytree(PROJECT / name, tmp_path / name)
    for name in (".dvc", "data/anime"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("dvc.yaml", "data.dvc", ".gitignore", ".dvcignore", ".dvc/config"):
        shutil.copy(PROJECT / name, tmp_path / name)
    (tmp_path / "params.yaml").write_text(PARAMS)
    ratings = pd.DataFrame({"user_id": rows.user, "anime_id": rows.item, "rating": 2 * rows.rating})
    ratings.loc[::10, "rating"] = -1
    ratings.astype(int).to_csv(tmp_path / "data/anime/rating.csv", index=False)
    titles = pd.DataFrame(
        {"anime_id": range(40), "name": [f"Series {n}, part 2" for n in range(40)]}
    )
    titles.to_csv(tmp_path / "data/anime/anime.csv", index=False)
    project.call("git", "init", "-q")

    assert project.repro() == ["fetch", "split", "sweep", "compare"]
    assert project.stale() == set()
    report = tmp_path / "reports/anime_sample"
    tried = pd.read_csv(report / "searches.csv")
    assert tried.groupby("search")["number"].agg(sorted).to_dict() == {
        model: [1, 2] for model in ("mf", "mlp", "bias", "bayes_mf")
    }
    assert len(pd.read_csv(report / "winners.csv")) == 6
    assert "Series 7, part 2" in (report / "report.html").read_text()
    assert "errors" not in json.loads(project.call("dvc", "plots", "show", "--json"))
