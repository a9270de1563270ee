"""From real MLflow runs to a report."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count

import pandas as pd
import pytest
from analysis.simulated import QUICK, grid, sweep
from mlflow.entities import RunTag

from ratinglab.commands.compare import main
from ratinglab.errors import UserError
from ratinglab.report.experiment import compare
from ratinglab.tracking.reading import FACT_TAGS
from ratinglab.tracking.record import Record
from ratinglab.tracking.schema import FORMAT, Tag, fold_key
from ratinglab.tracking.store import Store
from ratinglab.tracking.writing import write_run
from ratinglab.workspace import Workspace

CLOCK = count(1)
TRIALS = sweep(grid(QUICK | {"optimizer": ["adam"]}), folds=2)


@pytest.fixture
def store(tmp_path, empty_database, monkeypatch):
    shutil.copy(empty_database, tmp_path)
    monkeypatch.chdir(tmp_path)
    return Store.open(Workspace(tmp_path))


def record(store, trial, experiment="x", shift=0.0):
    tags = {tag: trial.facts[fact] for fact, tag in FACT_TAGS.items() if fact in trial.facts}
    tags |= {
        Tag.FORMAT: str(FORMAT),
        Tag.TRIAL: trial.digest,
        Tag.CHOSEN: json.dumps([*trial.chosen]),
    }
    folds = {fold_key(k, n): v for n, scores in trial.folds.items() for k, v in scores.items()}
    metrics = {key: value + shift for key, value in (trial.metrics | folds).items()}
    now = next(CLOCK)
    run = Record(
        name=trial.facts["name"],
        started=now,
        ended=now,
        params=trial.settings,
        tags=tags,
        metrics=metrics,
    )
    return write_run(store, store.experiment(experiment, create=True), run, None)


def announce(store, trials, version=FORMAT):
    listed = [{"trial": t.digest, "name": t.facts["name"], "params": t.settings} for t in trials]
    digests = {key: trials[0].facts[f"{key}_digest"] for key in ("data", "split", "code")}
    plan = {"format": version, "command": "train", "started": 1, "trials": listed} | digests
    store.add_plan(store.experiment("x", create=True), "plan", plan)


def test_a_real_sweep_is_compared_without_tensorflow(lab):
    lab.sweep("activation=relu,selu")
    script = (
        "import sys; from ratinglab.cli import main; status = main(['compare']);"
        "assert not {'tensorflow', 'keras'} & set(sys.modules); sys.exit(status)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=lab.folder, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "Comparing 'default'" in done.stdout
    folder = lab.folder / "reports" / "default"
    summary = pd.read_csv(folder / "summary.csv").set_index("activation")
    trials = pd.read_csv(folder / "trials.csv", dtype={"run_id": str}).set_index(["run_id", "fold"])
    for run in lab.runs():
        row, metrics = summary.loc[run.data.params["activation"]], run.data.metrics
        assert [row["mean"], row["variance"]] == pytest.approx(
            [metrics["mae"], metrics["mae_std"] ** 2]
        )
        assert trials["rmse"][run.info.run_id, 2] == pytest.approx(metrics["rmse_fold_2"])
    tested = summary[~summary["best"]].iloc[0]
    assert (tested["unit"], tested["pairs"]) == ("user", 60)
    assert tested["confounds"] == "activation.init activation.l2"
    assert (folder / "learning-curves.png").exists()


def test_each_trial_counts_once_and_every_other_run_is_accounted_for(store):
    announce(store, TRIALS)
    ids = [record(store, trial) for trial in TRIALS[:7]]
    ids[0] = record(store, TRIALS[0], shift=0.5)
    for cut_short in (TRIALS[1], TRIALS[7]):
        store.client.update_run(record(store, cut_short, shift=9), status="RUNNING")
    store.client.create_run(store.experiment("x").experiment_id)
    store.client.delete_run(ids.pop())

    report = compare("x")
    runs = report.comparison.source.finished.runs
    assert list(runs["run_id"]) == ids
    assert runs["mae"].iloc[0] == pytest.approx(TRIALS[0].metrics["mae"] + 0.5)
    assert report.left_out == {
        "replaced by a rerun": 1,
        "interrupted": 2,
        "not made by ratinglab": 1,
    }
    causes = report.comparison.unfinished.set_index("dropout_level")["cause"].to_dict()
    assert causes == {
        "none": "planned, but not run",
        "low": "interrupted",
        "high": "planned, but not run",
    }
    assert list(report.comparison.summary["missing"]) == [0, 0, 3]


def test_within_reaches_the_files_and_the_command_that_repeats_them(store, tmp_path):
    for trial in TRIALS:
        record(store, trial)
    assert main(["within=dropout"]) == 0
    folder = tmp_path / "reports" / "x"
    assert list(pd.read_csv(folder / "summary.csv")["within"].unique()) == [
        f"model=single_mean dropout={level}" for level in ("none", "low", "high")
    ]
    assert "within=dropout" in (folder / "report.html").read_text()


def test_runs_past_the_first_thousand_are_read(store):
    for trial in TRIALS[:2]:
        record(store, trial)
    # A thousand newer runs, copied in the database: through the client they take 20 seconds.
    with closing(sqlite3.connect(store.workspace.database)) as database, database:
        database.execute("CREATE TEMP TABLE copy AS SELECT * FROM runs LIMIT 1")
        for number in range(1000):
            database.execute("UPDATE copy SET run_uuid = ?, start_time = 1e6", [f"{number:032}"])
            database.execute("INSERT INTO runs SELECT * FROM copy")
    report = compare("x")
    assert (len(report.comparison.source), report.left_out) == (2, {"not made by ratinglab": 1000})


def test_the_default_experiment_holds_the_latest_ratinglab_run(store):
    with pytest.raises(UserError, match="no ratinglab run"):
        compare()
    for name in ("b", "it's", "a", "it's"):
        record(store, TRIALS[0], name)
    store.client.create_run(store.experiment("foreign", create=True).experiment_id)
    assert compare().experiment == "it's"
    with pytest.raises(UserError, match="'foreign' holds no ratinglab run"):
        compare("foreign")


def test_a_plan_restricts_the_report_to_its_trials(store, tmp_path, capsys):
    announce(store, TRIALS)
    (lost,) = sweep([{"activation": "relu", "optimizer": "sgd"}], lambda s: "diverged")
    for trial in [*TRIALS[:3], lost]:
        record(store, trial)
    (tmp_path / "plan.json").write_text(
        json.dumps({"trials": [lost.digest, TRIALS[8].digest, "gone"]})
    )
    assert main(["experiment=x", "plan=plan.json", "output=out/here"]) == 0
    assert "Report: out/here/report.html" in capsys.readouterr().out
    counts = json.loads((tmp_path / "out/here/metrics.json").read_text())["trials"]
    assert counts == {"finished": 0, "diverged": 1, "failed": 0, "missing": 2}


def test_a_newer_format_is_refused(store):
    run_id = record(store, TRIALS[0])
    store.client.log_batch(run_id, tags=[RunTag(Tag.FORMAT, str(FORMAT + 1))])
    with pytest.raises(UserError, match=f"run {run_id} is stored in format"):
        compare("x")
    announce(store, TRIALS, FORMAT + 1)
    with pytest.raises(UserError, match=r"a sweep .* upgrade"):
        compare("x")


def test_mistakes_get_one_line_and_no_report(store, tmp_path):
    record(store, TRIALS[0])
    for name, text in {"broken": "{", "list": "[]", "other": '{"trials": ["z"]}'}.items():
        (tmp_path / name).write_text(text)
    mistakes = {
        "metric=auc": "metric=auc",
        "experiment=y": "unknown experiment 'y'",
        "bye=model": "did you mean by",
        "by=colour": "colour",
        "plan=absent": "No such file",
        "plan=broken": "not JSON",
        "plan=list": "must hold",
        "plan=other": "none of the trials",
        "output=list": "cannot write",
    }
    for argument, message in mistakes.items():
        with pytest.raises(UserError, match=message) as raised:
            main([argument])
        assert "\n" not in str(raised.value)
    assert not (tmp_path / "reports").exists()
