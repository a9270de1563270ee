"""What a sweep leaves in MLflow, and when it reuses what is there."""

import json
import shutil
import statistics
import subprocess
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import yaml
from laboratory import Lab
from support import make_rows, write_ratings

from ratinglab.errors import UserError
from ratinglab.sweep.progress import Progress
from ratinglab.sweep.table import show_results
from ratinglab.tracking.schema import Outcome, Tag

pytestmark = pytest.mark.xdist_group("sweeps")


def artifacts(lab, run_id):
    return Path(lab.store.client.download_artifacts(run_id, ""))


def test_a_run_holds_the_whole_trial(lab):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", "-C", lab.folder]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "start"], check=True)
    (summary,) = lab.sweep("activation=relu dropout=low")
    run = lab.store.client.get_run(summary.run_id)
    params, metrics, tags = run.data.params, run.data.metrics, run.data.tags

    assert run.info.status == "FINISHED"
    assert run.info.run_name.startswith("single_mean relu adam dropout=low")
    expected = {"dropout": "low", "dropout.rate": "0.2", "activation.init": "normal", "seed": "0"}
    assert expected.items() <= params.items()
    assert (
        tags[Tag.COMMIT] == subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    )
    assert {"activation", "dropout"} <= set(json.loads(tags[Tag.CHOSEN]))
    assert "1,200" in tags[Tag.DATA_SUMMARY]
    digests = {each.dataset.digest for each in run.inputs.dataset_inputs}
    assert digests == {tags[Tag.DATA], tags[Tag.SPLIT]}

    for key in ("mae", "rmse", "val_mae", "val_rmse"):
        folds = [metrics[f"{key}_fold_1"], metrics[f"{key}_fold_2"]]
        assert metrics[key] == pytest.approx(statistics.mean(folds))
    curve = lab.store.client.get_metric_history(summary.run_id, "curve/monitored_mae_fold_2")
    assert sorted(point.step for point in curve) == [1, 2, 3]
    assert min(point.value for point in curve) == metrics["val_mae_fold_2"]

    files = artifacts(lab, summary.run_id)
    assert yaml.safe_load((files / "config.yaml").read_text())["activation"]["name"] == "relu"
    assert (files / "learning_curves.png").read_bytes().startswith(b"\x89PNG")
    folds = pd.read_csv(files / "folds.csv")
    assert folds.mae.std() == pytest.approx(metrics["mae_std"])
    for name in ("user_errors.parquet", "item_errors.parquet"):
        errors = pd.read_parquet(files / name)
        assert errors.scored.sum() == 1200
        assert (errors.mae * errors.scored).sum() == pytest.approx((folds.mae * folds.scored).sum())


def test_each_runs_settings_are_those_that_trained_it(lab):
    together = lab.sweep("model.embedding=2,4")
    (alone,) = lab.sweep("model.embedding=4 experiment=alone")
    logged = {run.data.params["model.embedding"]: run.data.metrics["mae"] for run in lab.runs()}
    assert logged == {"2": together[0].metrics["mae"], "4": alone.metrics["mae"]}
    assert logged["2"] != logged["4"]


def test_only_missing_trials_run_unless_a_rerun_is_forced(lab, capsys):
    first = lab.sweep("seed=0,1")
    second = lab.sweep("seed=0,1,2")
    assert "2 of 3 trials are already in experiment 'default'; 1 left" in capsys.readouterr().out
    assert [each.run_id for each in second[:2]] == [each.run_id for each in first]
    assert len(lab.runs()) == 3
    (again,) = lab.sweep("seed=0 rerun=true")
    assert again.run_id != first[0].run_id
    assert again.metrics["mae"] == first[0].metrics["mae"]
    assert lab.sweep("seed=0")[0].run_id == again.run_id


def test_other_data_splits_or_settings_never_reuse_a_result(lab):
    found = [lab.sweep(change)[0] for change in ("", "split.seed=1", "train.l2=0.01")]
    rows = make_rows()
    rows.rating[0] = rows.rating[0] % 5 + 1
    write_ratings(lab.folder, replace(rows))
    found += lab.sweep()
    assert len({summary.run_id for summary in found}) == 4
    assert len({summary.metrics["mae"] for summary in found}) == 4
    assert len({run.data.tags[Tag.DATA] for run in lab.runs()}) == 2


def test_a_diverged_trial_is_recorded_without_scores_and_not_repeated(lab):
    fine, diverged = lab.sweep("optimizer=sgd optimizer.lr=0.01,1000")
    assert (fine.outcome, diverged.outcome) == (Outcome.FINISHED, Outcome.DIVERGED)
    (run,) = lab.runs(status="FAILED")
    assert "mae" not in run.data.metrics
    assert "epoch 1" in run.data.tags[Tag.CAUSE]
    assert lab.sweep("optimizer=sgd optimizer.lr=1000")[0].run_id == diverged.run_id


def test_a_run_whose_writing_was_cut_short_never_counts(lab):
    (first,) = lab.sweep()
    lab.store.client.update_run(first.run_id, status="RUNNING")
    (second,) = lab.sweep()
    assert {run.info.run_id: run.info.status for run in lab.runs()} == {
        first.run_id: "KILLED",
        second.run_id: "FINISHED",
    }


def test_the_workspace_may_move_to_a_path_with_spaces_and_accents(lab):
    (first,) = lab.sweep()
    moved = Lab(shutil.move(lab.folder, lab.folder.with_name("étude 100% #2")), lab.pool)
    old, new = moved.sweep("seed=0,1")
    assert old.run_id == first.run_id
    for summary in (old, new):
        assert (artifacts(moved, summary.run_id) / "folds.csv").exists()
    assert not lab.folder.exists()


def test_a_model_too_large_for_memory_is_refused_before_training(lab):
    with pytest.raises(UserError, match="GB of memory"):
        lab.sweep("model=double model.hidden=16384 model.depth=64")


def test_a_deleted_experiment_is_named(lab):
    store = lab.store
    store.client.delete_experiment(store.experiment("gone", create=True).experiment_id)
    with pytest.raises(UserError, match="'gone' was deleted"):
        lab.sweep("experiment=gone")


def test_scores_on_different_splits_are_not_ranked_together(lab, capsys):
    show_results(lab.sweep("split.seed=0,1 seed=0,1"), Progress())
    said = capsys.readouterr().out
    assert said.count("Best first") == 2
    assert "they cannot be compared" in said
