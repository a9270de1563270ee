"""Sweeps against a real `mlflow server`."""

import shutil
from pathlib import Path

import pytest
from laboratory import free_port, mlflow_process

from ratinglab.sweep.progress import Progress
from ratinglab.tracking.store import StoreError

pytestmark = pytest.mark.xdist_group("sweeps")


def test_a_server_that_is_down_is_named_without_its_password(lab, monkeypatch):
    address = f"127.0.0.1:{free_port()}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ada:secret@{address}")
    with pytest.raises(StoreError, match=f"{address}.*refused") as caught:
        lab.sweep()
    assert "secret" not in str(caught.value)


def test_losing_the_server_midway_loses_no_trial(
    lab, tmp_path, empty_database, monkeypatch, capsys
):
    shutil.copy(empty_database, tmp_path)
    server = ["server", "--workers=1", "--backend-store-uri=sqlite:///mlflow.db"]

    with mlflow_process(server, tmp_path) as (address, kill):

        class Saboteur(Progress):
            def trial_done(self, summary):
                kill()

        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        with pytest.raises(StoreError, match="2 computed trials are kept"):
            lab.sweep("seed=0,1,2", Saboteur())

    capsys.readouterr()
    with mlflow_process(server, tmp_path) as (address, _):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        summaries = lab.sweep("seed=0,1,2")
        assert "3 of 3 trials are already" in capsys.readouterr().out
        assert len(lab.runs(status="FINISHED")) == 3
        store = lab.store
        for summary in summaries:
            assert Path(store.client.download_artifacts(summary.run_id, "folds.csv")).stat().st_size
        assert len(store.plans(store.experiment("default"))[0]["trials"]) == 3
    assert not (lab.folder / "mlruns").exists()
