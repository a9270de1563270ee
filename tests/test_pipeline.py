"""Real DVC, in a copy of the project, on a user's own file."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from laboratory import Lab
from support import PROJECT, make_rows, write_ratings

pytestmark = pytest.mark.xdist_group("pipeline")

PARAMS = """\
study: tiny
dataset: {name: file, path: data/my ratings.csv}
split: {folds: 2, seed: 0}
workers: 1
"""
STUDY = """\
grid:
  optimizer: sgd
  optimizer.lr: [0.05, 1000]
  activation: [relu, selu]
  model.embedding: 4
  train.epochs: 3
  train.batch_size: 16
"""


class Project(Lab):
    def call(self, *command, status=0):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"PATH": path, "PYTHONPATH": str(self.folder / "src")}
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
        assert bool(done.returncode) == bool(status), done.stdout + done.stderr
        return done.stdout + done.stderr

    def repro(self, *more):
        """The stages that ran."""
        lines = self.call("dvc", "repro", *more).splitlines()
        return [line.split("'")[1] for line in lines if line.startswith("Running stage")]

    def stale(self):
        return set(json.loads(self.call("dvc", "status", "--json")))

    def edit(self, name, old, new):
        file = self.folder / name
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("pipeline") / "clone", None)
    for name in ("src", "conf"):
        shutil.copytree(PROJECT / name, project.folder / name)
    (project.folder / ".dvc").mkdir()
    for name in (
        "dvc.yaml",
        "data.dvc",
        ".gitignore",
        ".dvcignore",
        ".dvc/config",
        ".dvc/.gitignore",
    ):
        shutil.copy(PROJECT / name, project.folder / name)
    (project.folder / "params.yaml").write_text(PARAMS)
    (project.folder / "conf/study/tiny.yaml").write_text(STUDY)
    (project.folder / "conf/study/other.yaml").write_text("grid: {model: bias}")
    (project.folder / "data").mkdir()
    write_ratings(project.folder / "data", name="my ratings.csv")
    project.call("git", "init", "-q")
    project.call("git", "config", "user.name", "Test")
    project.call("git", "config", "user.email", "test@example.org")
    assert project.repro() == ["fetch", "split", "sweep", "compare"]
    project.call("git", "add", "-A")
    project.call("git", "commit", "-qm", "Run the study")
    return project


@pytest.fixture
def project(reproduced, tmp_path):
    return Project(shutil.copytree(reproduced.folder, tmp_path / "ma copié"), None)


def test_the_tables_are_reached_despite_divergence_and_a_second_repro_does_nothing(reproduced):
    assert reproduced.repro() == []
    assert "diverged" in (reproduced.folder / "reports/tiny/summary.md").read_text()
    shown = json.loads(reproduced.call("dvc", "metrics", "show", "--json"))
    (metrics,) = shown[""]["data"].values()
    assert metrics["data"]["trials"]["diverged"] == metrics["data"]["trials"]["finished"] == 2
    plots = json.loads(reproduced.call("dvc", "plots", "show", "--json"))
    assert set(plots["data"]) == {"reports/tiny/trials.csv", "reports/tiny/summary.csv"}
    assert "errors" not in plots
    assert not list(reproduced.folder.glob(".ratinglab/splits/*/*.npy")), "training read splits/"


@pytest.mark.parametrize(
    ("name", "old", "new", "stale"),
    [
        ("params.yaml", "seed: 0", "seed: 1", {"split", "sweep"}),
        ("conf/activation/relu.yaml", "l2: 1.0e-4", "l2: 1.0e-3", {"sweep"}),
    ],
)
def test_a_changed_setting_makes_only_its_stages_stale(project, name, old, new, stale):
    project.edit(name, old, new)
    assert project.stale() == stale


def test_changed_model_code_trains_again_and_is_not_pooled(project):
    project.edit("src/ratinglab/models/single.py", "+ net.mean", "+ 2 * net.mean")
    assert project.repro() == ["sweep", "compare"]
    assert len({run.data.metrics["mae"] for run in project.runs("tiny", "FINISHED")}) == 4
    assert len((project.folder / "reports/tiny/trials.csv").read_text().splitlines()) == 1 + 2 * 2


def test_one_changed_rating_is_pinned_split_and_trained_again(project):
    pinned, rows = (project.folder / "data.dvc").read_text(), make_rows()
    rows.rating[0] = rows.rating[0] % 5 + 1
    write_ratings(project.folder / "data", rows, "my ratings.csv")
    assert project.repro("sweep") == ["split", "sweep"]
    assert (project.folder / "data.dvc").read_text() != pinned
    assert len(project.runs("tiny")) == 8


def test_without_the_database_it_trains_again(project):
    (project.folder / "mlflow.db").unlink()
    assert project.repro("sweep") == ["sweep"]
    assert len(project.runs("tiny")) == 4
    assert project.stale() == {"compare"}


def test_a_broken_config_loses_neither_data_nor_runs(project):
    project.edit("conf/config.yaml", "patience: 10", "patience: soon")
    assert "train.patience=soon" in project.call("dvc", "repro", status=1)
    assert "train.patience=soon" in project.call("dvc", "repro", "-sf", "sweep", status=1)
    assert (project.folder / "data/my ratings.csv").stat().st_size
    (run, _) = project.runs("tiny", "FINISHED")
    assert len(project.store.client.list_artifacts(run.info.run_id)) == 5


def test_a_file_outside_data_is_refused(project):
    project.edit("params.yaml", "data/my ratings.csv", "data/../elsewhere.csv")
    assert "only what is in data/" in project.call("dvc", "repro", status=1)


def test_data_and_splits_round_trip_through_a_remote(project, tmp_path):
    def contents():
        files = (f for top in ("data", "splits") for f in (project.folder / top).rglob("*"))
        return {file: file.read_bytes() for file in files if file.is_file()}

    before = contents()
    project.call("dvc", "remote", "add", "-d", "shelf", str(tmp_path / "remote"))
    project.call("dvc", "push")
    for name in ("data", "splits", ".dvc/cache"):
        shutil.rmtree(project.folder / name)
    project.call("dvc", "pull")
    assert contents() == before
    assert len(before) > 3


def test_an_experiment_runs_another_study_and_keeps_earlier_runs(project):
    project.call("dvc", "exp", "run", "-S", "study=other")
    assert (project.folder / "reports/other/report.html").exists()
    assert (len(project.runs("other")), len(project.runs("tiny"))) == (1, 4)
