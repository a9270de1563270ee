"""Real searches: budgets, what MLflow holds, what selection may see, and resuming."""

import signal
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from filelock import FileLock
from search.searching import BIAS, DATA, TINY, course, scored, search, steps
from support import finish, make_rows, plan, start, write_ratings

from ratinglab.data.prepare import prepare
from ratinglab.data.prepared import Role
from ratinglab.errors import UserError
from ratinglab.report.experiment import compare
from ratinglab.tracking.schema import Tag
from ratinglab.workspace import Workspace

pytestmark = pytest.mark.xdist_group("search")


def prepared(lab):
    (trial,) = plan(f"{BIAS} split=holdout", lab.folder).trials
    return prepare(trial.dataset, trial.split, Workspace(lab.folder))


def test_every_trial_is_a_run_and_only_the_best_by_validation_get_a_test_score(lab):
    search(lab, f"{TINY} trials=14 finalists=3")
    tried, finalists = steps(lab), scored(lab)
    assert (len(tried), len(finalists), len(lab.runs())) == (14, 3, 17)
    assert not [key for run in tried for key in run.data.metrics if key.startswith(("mae", "rmse"))]

    finished = [run.data for run in tried if run.data.tags[Tag.OUTCOME] == "finished"]
    best = sorted(finished, key=lambda run: run.metrics["val_rmse"])[:3]
    again = sorted((run.data for run in finalists), key=lambda run: run.metrics["val_rmse"])
    for step, finalist in zip(best, again, strict=True):
        assert finalist.params == step.params
        assert finalist.metrics["val_rmse"] == pytest.approx(step.metrics["val_rmse"], rel=1e-6)


def test_pruning_ends_trials_early_unless_it_is_switched_off(lab):
    def epochs(experiment):
        client, curve = lab.store.client, "curve/monitored_rmse_fold_1"
        return Counter(
            (run.data.tags[Tag.OUTCOME], len(client.get_metric_history(run.info.run_id, curve)) < 9)
            for run in steps(lab, experiment)
        )

    search(lab, f"{TINY} train.epochs=9 trials=10 finalists=0")
    assert set(epochs("default")) == {("finished", False), ("pruned", True)}
    search(lab, f"{TINY} train.epochs=9 trials=10 finalists=0 prune=false experiment=whole")
    assert epochs("whole") == {("finished", False): 10}


@pytest.mark.parametrize("metric", ["rmse", "mae"])
def test_the_objective_is_the_plain_validation_error_of_a_fit_to_the_training_part(lab, metric):
    (history,) = search(lab, f"{BIAS} trials=3 finalists=0 metric={metric}").histories
    data = prepared(lab)
    rows, roles = data.rows, data.roles(0)
    design = np.hstack([np.eye(rows.n_users)[rows.user], np.eye(rows.n_items)[rows.item]])
    known, ratings = design[roles == Role.TRAIN], rows.rating[roles == Role.TRAIN]
    for attempt in history.attempts:
        weights = [attempt.step.point[f"model.{side}_l2"] for side in ("user", "item")]
        penalty = np.diag(np.repeat(weights, [rows.n_users, rows.n_items]))
        biases = np.linalg.solve(known.T @ known + penalty, known.T @ (ratings - ratings.mean()))
        errors = (ratings.mean() + design @ biases).clip(1, 5) - rows.rating
        expected = np.mean(abs(errors[roles == Role.VALIDATION]) ** (2 if metric == "rmse" else 1))
        assert history.score(attempt) == pytest.approx(
            np.sqrt(expected) if metric == "rmse" else expected, abs=1e-5
        )


@pytest.mark.parametrize("model", [TINY, f"{DATA} model=bayes_mf model.sweeps=4"])
def test_other_test_ratings_change_the_test_score_and_nothing_else(lab, model):
    arguments = f"{model} trials={10 if model == TINY else 2} finalists=1"
    search(lab, arguments)
    data, rows = prepared(lab), make_rows()
    test = data.rows[data.roles(0) == Role.TEST]
    users, items = np.array(data.user_ids)[test.user], np.array(data.item_ids)[test.item]
    hidden = set(zip(users, items, strict=True))
    flip = [(f"u{u}", f"i{i}") in hidden for u, i in zip(rows.user, rows.item, strict=True)]
    assert sum(flip) == 240
    write_ratings(lab.folder, replace(rows, rating=np.where(flip, 6 - rows.rating, rows.rating)))

    search(lab, f"{arguments} experiment=flipped")
    assert course(lab, "flipped") == course(lab)
    (before,), (after,) = scored(lab), scored(lab, "flipped")
    assert after.data.params == before.data.params
    assert after.data.metrics["rmse"] > 1.5 * before.data.metrics["rmse"]


def test_minutes_count_over_all_commands_and_the_first_limit_ends_the_search(lab):
    (history,) = search(lab, f"{BIAS} minutes=0.01 finalists=0").histories
    clocks = [attempt.step.clock for attempt in history.attempts]
    assert max(clocks[:-1], default=0) < 0.6 <= clocks[-1]
    search(lab, f"{BIAS} minutes=0.01 finalists=0")
    assert len(lab.runs()) == len(clocks)
    search(lab, f"{BIAS} minutes=60 trials={len(clocks) + 2} finalists=0")
    assert len(lab.runs()) == len(clocks) + 2


def test_a_small_space_is_tried_once_through(lab, capsys):
    search(lab, f"{BIAS} model.user_l2=1,2,3 model.item_l2=1,2 finalists=0")
    points = [(params["model.user_l2"], params["model.item_l2"]) for params, *_ in course(lab)]
    assert len(points) == len(set(points)) == 6
    assert "No untried settings" in capsys.readouterr().out


def test_under_folds_the_objective_is_their_mean(lab):
    search(lab, f"{BIAS} split=kfold split.folds=3 trials=2 finalists=0")
    for metrics in (run.data.metrics for run in steps(lab)):
        folds = [metrics[f"val_rmse_fold_{fold}"] for fold in (1, 2, 3)]
        assert metrics["val_rmse"] == pytest.approx(np.mean(folds))
        assert len(set(folds)) == 3


def test_only_a_new_size_builds_a_new_program(lab):
    log = lab.folder / "traces"
    traced = f"{TINY} model._target_=search.searching.Traced model.log={log} finalists=0"
    search(lab, f"{traced} trials=1")
    once = len(log.read_text().split())
    search(lab, f"{traced} model.embedding=4,6 trials=12")
    assert Counter(log.read_text().split()) == {"4": once, "6": once}


def test_failures_stop_the_search_and_are_reported_with_their_cause(lab):
    tuned = search(lab, f"{BIAS} model._target_=faulty_models.Faulty model.fault=divide")
    assert tuned.failed
    assert len(lab.runs(status="FAILED")) == len(lab.runs()) == 5
    page = compare(workspace=Workspace(lab.folder)).html()
    assert "Trouble with bias" in page
    assert "ZeroDivisionError" in page


def test_a_diverged_trial_is_no_failure_and_never_a_finalist(lab):
    wild = "optimizer=sgd optimizer.lr=0.05,1e6 train.clip=1e9 train.l2=0.1 train.epochs=3"
    tuned = search(lab, f"{TINY} {wild} dropout=0")
    assert not tuned.failed
    assert {one.outcome for one in tuned.histories[0].attempts} == {"finished", "diverged"}
    assert [run.data.params["optimizer.lr"] for run in scored(lab)] == ["0.05"]


def test_a_search_cannot_run_twice_at_once(lab):
    search(lab, f"{BIAS} trials=1 finalists=0")
    (lock,) = lab.folder.glob(".ratinglab/search-*.lock")
    with FileLock(lock), pytest.raises(UserError, match="another command is running this search"):
        search(lab, f"{BIAS} trials=2")


def test_after_a_kill_the_search_goes_on_as_if_undisturbed(lab, capsys):
    arguments = f"{TINY} train.epochs=30 trials=16 finalists=1"
    process = start(f"tune {arguments}", lab.folder)
    assert any(line.startswith("[mf 9/16") for line in process.stdout)
    process.send_signal(signal.SIGKILL)
    finish(process, -9)
    kept = [run.info.run_id for run in steps(lab)]
    assert 9 <= len(kept) < 16
    assert "It has no test score" in compare(workspace=Workspace(lab.folder)).html()

    search(lab, arguments)
    assert "Resuming after" in capsys.readouterr().out
    assert [run.info.run_id for run in steps(lab)][: len(kept)] == kept
    assert not lab.runs(status="RUNNING")
    search(lab, f"{arguments} experiment=calm")
    assert course(lab) == course(lab, "calm")
    assert scored(lab)[0].data.metrics["rmse"] == scored(lab, "calm")[0].data.metrics["rmse"]
