"""Sweeps under real signals, dying workers, full disks and each other."""

import os
import resource
import shutil
import signal
from contextlib import suppress

import psutil
import pytest
from laboratory import Lab, wait_until
from support import PROJECT, SMALL, finish, run, start, write_ratings

from ratinglab.tracking.schema import Outcome, Tag

FAULTY = (
    "dataset=file dataset.path=ratings.csv split.folds=2 "
    "model=bias model._target_=faulty_models.Faulty"
)


def scores(runs):
    return sorted((run.data.tags[Tag.TRIAL], run.data.metrics["mae"]) for run in runs)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


@pytest.mark.xdist_group("signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_sweep_leaves_no_process_and_resumes_to_the_same_numbers(lab, number, capsys):
    grid = "seed=range(0,5) dropout=low train.epochs=40 train.patience=40"
    workers = 2 if number == signal.SIGINT else 1
    process = start(
        f"train -m {SMALL} {grid} workers={workers}",
        lab.folder,
        start_new_session=True,
        # A test run that a shell put in the background would pass on that it ignores SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert any(line.startswith("[1/5") for line in process.stdout)
    family = psutil.Process(process.pid).children(recursive=True)
    # A terminal sends Ctrl-C to the whole group; kill goes to the parent alone.
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    output = finish(process, -9 if number == signal.SIGKILL else 130)
    assert "Traceback" not in output
    assert len(family) >= workers
    wait_until(lambda: not any(map(alive, family)), seconds=10)

    kept = lab.runs(status="FINISHED")
    assert 1 <= len(kept) < 5
    lab.sweep(grid)
    assert f"{5 - len(kept)} left to run" in capsys.readouterr().out
    # In another order, on another number of workers, and undisturbed.
    lab.sweep(f"{grid} seed=4,3,2,1,0 experiment=calm")
    assert scores(lab.runs(status="FINISHED")) == scores(lab.runs("calm"))


def test_failures_are_listed_with_their_causes_while_the_rest_go_on(lab):
    shutil.copy(PROJECT / "tests" / "faulty_models.py", lab.folder)
    grid = f"{FAULTY} workers=1 model.fault=none,divide,lookup,also_none"
    output = run(f"train -m {grid}", lab.folder, status=1)
    listed = output.partition("2 trials failed:")[2].splitlines()
    assert "fault=divide" in listed[1]
    assert "ZeroDivisionError" in listed[1]
    assert "fault=lookup" in listed[2]
    assert "no such layer" in listed[2]
    assert "Traceback" not in output
    assert len(lab.runs(status="FINISHED")) == len(lab.runs(status="FAILED")) == 2


@pytest.mark.xdist_group("sweeps")
def test_a_workers_death_costs_nothing_unless_the_trial_itself_kills_it(lab):
    marker = lab.folder / "died"
    calm, unlucky = lab.sweep(f"model.fault=none,die_once model.marker={marker}", base=FAULTY)
    assert marker.exists()
    assert unlucky.metrics["mae"] == calm.metrics["mae"]
    deadly, after = lab.sweep("model.fault=die,none split=holdout split.folds=null", base=FAULTY)
    assert (deadly.outcome, after.outcome) == (Outcome.FAILED, Outcome.FINISHED)
    assert "workers died" in deadly.cause


def test_when_writes_start_to_fail_nothing_half_written_counts(lab):
    """A limit on file size fails writes as a full disk does, and needs no privileges."""
    grid = "seed=range(0,4) train.epochs=100 train.patience=100"
    room = (lab.folder / "mlflow.db").stat().st_size + 250_000

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    output = run(f"train -m {SMALL} {grid}", lab.folder, status=2, preexec_fn=limit)
    assert "Traceback" not in output
    assert output.splitlines()[-1].startswith("error: cannot use MLflow")
    assert 1 <= len(lab.runs(status="FINISHED")) < 4
    lab.sweep(grid)
    lab.sweep(f"{grid} experiment=calm")
    assert scores(lab.runs(status="FINISHED")) == scores(lab.runs("calm"))


def test_four_commands_may_start_together_in_an_empty_folder(tmp_path, pool):
    ratings, folder = write_ratings(tmp_path), tmp_path / "empty"
    folder.mkdir()
    commands = [f"train {SMALL} dataset.path={ratings} seed={seed}" for seed in range(4)]
    outputs = [finish(process) for process in [start(command, folder) for command in commands]]
    lab = Lab(folder, pool)
    assert {e.name for e in lab.store.client.search_experiments()} == {"Default", "default"}
    runs = lab.runs()
    assert sorted(run.data.params["seed"] for run in runs) == list("0123")
    for each in runs:
        assert each.info.status == "FINISHED"
        assert len(lab.store.client.list_artifacts(each.info.run_id)) == 5
    chatter = ("warning", "tensorflow", "absl", "alembic", "xla")
    assert not [word for word in chatter if word in "".join(outputs).lower()]
