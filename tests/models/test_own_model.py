"""The example of docs/models.md, used as that page says."""

import shutil

import pytest
from support import PROJECT, run

from ratinglab.commands.tune import planned
from ratinglab.errors import UserError
from ratinglab.workspace import Workspace

EXAMPLE = PROJECT / "docs/examples/own_model"


def test_the_page_shows_the_files_as_they_are():
    page = (PROJECT / "docs/models.md").read_text()
    for name in ("gmf.py", "conf/model/gmf.yaml"):
        assert (EXAMPLE / name).read_text() in page


def test_a_module_and_a_yaml_file_make_a_model_that_can_be_searched(lab):
    shutil.copytree(EXAMPLE, lab.folder, dirs_exist_ok=True)
    data = "dataset=file dataset.path=ratings.csv train.batch_size=32 workers=1"
    output = run(f"tune {data} model=gmf optimizer.lr=1e-7,0.01 finalists=2", lab.folder)
    assert "Best gmf" in output
    scored = [run.data for run in lab.runs() if "rmse" in run.data.metrics]
    rmse = {float(run.params["optimizer.lr"]): run.metrics["rmse"] for run in scored}
    assert rmse[0.01] < 0.75 * rmse[1e-7]


def test_without_a_space_tune_says_how_to_give_one(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(shutil.copytree(EXAMPLE, tmp_path / "own"))
    with pytest.raises(UserError, match=r"write conf/search/gmf\.yaml"):
        planned(["model=gmf"], Workspace(tmp_path / "own"))
