"""Which run is exported, what the folder holds, and what is refused."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from support import make_rows, write_ratings

import ratinglab
from ratinglab.errors import UserError
from ratinglab.tracking.choosing import choose

pytestmark = pytest.mark.xdist_group("serving")

BIAS = "dataset=file dataset.path=ratings.csv split.folds=2 workers=1 model=bias"


def test_the_folder_is_an_mlflow_model_without_pickle_that_names_its_run(study):
    folder, run = study.exported("mf"), study.run_of["mf"]
    model = yaml.safe_load((folder / "MLmodel").read_text(encoding="utf-8"))
    assert model["run_id"] == model["metadata"]["run"]["id"] == run.info.run_id
    assert model["metadata"]["ratinglab_format"] == 1
    assert model["metadata"]["ratings"] == len(study.ratings)
    inputs = [column["name"] for column in json.loads(model["signature"]["inputs"])]
    assert inputs == ["user", "item", "ratings"]
    assert json.loads((folder / "input_example.json").read_bytes())["columns"] == ["user", "item"]
    assert not {file.suffix for file in folder.rglob("*")} & {".pkl", ".pickle", ".pyc"}
    with np.load(folder / "data/arrays.npz", allow_pickle=False) as arrays:
        assert all(arrays[key].dtype.kind in "if" for key in arrays)


@pytest.fixture
def scored(lab):
    """Four trials, and a way to give them the scores that a test needs."""
    lab.sweep("model=mf seed=0,1")
    lab.sweep("model.user_l2=1,2", base=BIAS)
    ids = [run.info.run_id for run in sorted(lab.runs(), key=lambda run: run.info.run_name)]

    def rescore(**metrics):
        for key, values in metrics.items():
            for run, value in zip(ids, values, strict=True):
                if value is not None:
                    lab.store.client.log_metric(run, key, value)
        return ids

    return rescore


def test_validation_chooses_and_its_best_meets_those_without_it(lab, scored):
    bias, other_bias, validated, lucky = scored(
        val_mae=[None, None, 0.7, 0.8], mae=[0.9, 0.65, 0.75, 0.1], rmse=[2, 3, 4, 0.1]
    )
    scored(val_rmse=[None, None, 0.7, 0.8])
    choice = choose(lab.store, None, None, None)
    assert choice.run.info.run_id == other_bias
    assert "The scored rows took part in the choice" in choice.reason
    assert choose(lab.store, None, None, "rmse").run.info.run_id == bias

    for run in (bias, other_bias):
        lab.store.client.delete_run(run)
    choice = choose(lab.store, None, None, None)
    assert choice.run.info.run_id == validated
    assert choice.reason == "the best of 2 trials by validation MAE"
    assert choose(lab.store, None, lucky, None).run.info.run_id == lucky
    with pytest.raises(UserError, match="was deleted"):
        choose(lab.store, None, bias, None)


def test_a_model_without_validation_can_win_a_sweep_and_the_output_says_how(
    study, tmp_path, command
):
    said = command(f"export output={tmp_path / 'best'}", study.folder).out
    best = min(study.run_of.values(), key=lambda run: run.data.metrics["mae"])
    assert best.data.params["model"] == "bayes_mf"
    assert ratinglab.load(tmp_path / "best").facts["run"]["id"] == best.info.run_id
    assert "by test MAE" in said
    assert "The scored rows took part in the choice" in said


def test_under_the_papers_protocol_the_output_says_what_the_scored_rows_chose(lab, command):
    summaries = lab.sweep("model=mf protocol=paper seed=0,1")
    said = command("export output=m", lab.folder).out
    assert min(summaries, key=lambda summary: summary.metrics["mae"]).run_id in said
    assert "by test MAE: none has a validation score" in said
    assert "the scored rows also chose the number of epochs" in said


def test_a_diverged_trial_is_neither_chosen_nor_exported(lab, command):
    (summary,) = lab.sweep("model=mf optimizer=sgd optimizer.lr=1e6 train.clip=null")
    assert "holds no finished trial" in command("export output=m", lab.folder, 2).err
    assert "diverged" in command(f"export output=m run={summary.run_id}", lab.folder, 2).err
    assert not (lab.folder / "m").exists()


def test_changed_ratings_are_refused_and_moved_ones_are_found(lab, command):
    (summary,) = lab.sweep(base=BIAS)
    old = (lab.folder / "ratings.csv").rename(lab.folder / "old.csv")
    assert "data=PATH" in command("export output=m", lab.folder, 2).err

    rows = make_rows()
    rows.rating[0] = rows.rating[0] % 5 + 1
    write_ratings(lab.folder, rows)
    assert "they have changed since" in command("export output=m", lab.folder, 2).err
    assert not (lab.folder / "m").exists()

    lab.sweep(base=BIAS)
    said = command("export output=m", lab.folder, 2).err
    assert "differ in their data" in said
    assert f"run={summary.run_id}" in said
    command(f"export output=m run={summary.run_id} data={old.name}", lab.folder)


def test_only_an_export_is_overwritten_and_only_when_asked(lab, command):
    lab.sweep(base=BIAS)
    command("export output=m", lab.folder)
    first = (lab.folder / "m/MLmodel").read_text()
    assert "overwrite=true" in command("export output=m", lab.folder, 2).err

    (notes := lab.folder / "m/notes.txt").write_text("mine")
    assert "notes.txt is no part" in command("export output=m overwrite=true", lab.folder, 2).err
    for place in (".", "ratings.csv"):
        said = command(f"export output={place} overwrite=true", lab.folder, 2).err
        assert "is not an exported model" in said
    assert (lab.folder / "m/MLmodel").read_text() == first

    notes.unlink()
    command("export output=m overwrite=true", lab.folder)
    assert (lab.folder / "m/MLmodel").read_text() != first


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "output= is required"),
        ("output=m experiment=defualt", "did you mean default?"),
        ("output=m run=abc", "has no run 'abc'"),
        ("output=m alias=best", "needs name="),
        ("output=m name=a/b", "name=a/b"),
        ("output=m name=films alias=latest", "alias=latest"),
        ("output=m data=absent.csv", "absent.csv"),
    ],
)
def test_bad_arguments_are_refused(study, command, arguments, message):
    assert message in command(f"export {arguments}", study.folder, 2).err
    assert not (study.folder / "m").exists()


def test_a_registered_model_outlives_its_folder_and_follows_its_workspace(
    lab, command, tmp_path, monkeypatch
):
    runs = [summary.run_id for summary in lab.sweep("model.user_l2=1,50", base=BIAS)]
    for run in runs:
        command(f"export output=m run={run} name=films alias=champion", lab.folder)
        shutil.rmtree(lab.folder / "m")
    version = lab.store.client.get_model_version_by_alias("films", "champion")
    assert (int(version.version), version.run_id) == (2, runs[1])

    moved = lab.folder.rename(lab.folder.with_name("moved"))
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    addresses = "models:/films/1", "models:/films@champion"
    assert [ratinglab.load(one, moved).facts["run"]["id"] for one in addresses] == runs
    assert not any(elsewhere.iterdir())
    assert command("recommend from=models:/films@champion user=u1", moved).out.count("\n") == 11
    assert "cannot load" in command("recommend from=models:/films@absent", moved, 2).err
    assert "must be models:/NAME@" in command("recommend from=models:/films", moved, 2).err


def test_export_can_still_set_the_threads_that_numpy_loads_with():
    script = "import ratinglab.cli, ratinglab.commands.export, sys; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def _edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_bytes()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: _edit(data / "model.json", format=2), "format 2.*upgrade"),
        (lambda data: _edit(data / "model.json", mean=0.0), "predicts otherwise"),
        (lambda data: _edit(data / "ids.json", users=["1"]), "damaged"),
        (lambda data: (data / "arrays.npz").write_bytes(b"PK\3\4"), "damaged"),
        (lambda data: (data / "ids.json").unlink(), "damaged"),
    ],
)
def test_a_damaged_or_newer_export_is_refused(study, tmp_path, damage, message):
    damage(shutil.copytree(study.exported("mf") / "data", tmp_path / "data"))
    with pytest.raises(UserError, match=message):
        ratinglab.load(tmp_path)


def test_a_users_own_model_travels_with_its_export(tmp_path, monkeypatch):
    """With a module that it imports, and unaffected by later edits to either."""
    folder = tmp_path / "work"
    (folder / "conf/model").mkdir(parents=True)
    (folder / "conf/model/lifted.yaml").write_text("name: lifted\n_target_: lifted.Lifted\n")
    (folder / "amounts.py").write_text("import yaml\nLIFT = yaml.safe_load('0.25')\n")
    (folder / "lifted.py").write_text(
        "from ratinglab.models.bias import Bias\n"
        "class Lifted(Bias):\n"
        "    def formula(self, net, user, item):\n"
        "        from amounts import LIFT\n"
        "        return super().formula(net, user, item) + LIFT\n"
    )
    monkeypatch.syspath_prepend(folder)
    lab = ratinglab.Lab(write_ratings(folder), folder=folder, quiet=True)
    lab.fit(model="lifted").save(tmp_path / "export")
    pairs = pd.DataFrame({"user": ["u1", "u2"], "item": "i1"})
    expected = lab.fit(model="bias").predict(pairs)["prediction"] + 0.25

    sys.modules["amounts"].LIFT = 1.0
    shutil.rmtree(folder)
    found = ratinglab.load(tmp_path / "export").predict(pairs)["prediction"]
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert sys.modules.pop("amounts").LIFT == 1.0
    del sys.modules["lifted"]
    assert "pyyaml==" in (tmp_path / "export/requirements.txt").read_text().lower()


def test_titles_can_be_added_at_export(lab, command):
    lab.sweep(base=BIAS)
    assert "titles=FILE adds them" in command("export output=bare", lab.folder).out
    (lab.folder / "names.csv").write_text("item,title\ni3,Third\n")
    command("export output=m titles=names.csv", lab.folder)
    assert ratinglab.load(lab.folder / "m").items.set_index("item")["title"]["i3"] == "Third"
    (lab.folder / "names.csv").write_text("item,title\nother,Third\n")
    assert "gave no item a title" in command("export output=n titles=names.csv", lab.folder, 2).err
