"""Sweeps on a real two-node Ray cluster on loopback."""

import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support import PROJECT, SMALL, finish, run, start

from ratinglab.tracking.schema import Tag

pytest.importorskip("ray")
pytestmark = pytest.mark.xdist_group("ray")


# Ray's own way to put several nodes on one machine: each has its scheduler and object store.
NODES = """
import time
from ray.cluster_utils import Cluster

options = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 10**8}
cluster = Cluster()
watchful = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
cluster.add_node(include_dashboard=False, _system_config=watchful, **options)
second = cluster.add_node(**options)
print(cluster.address, second.all_processes["raylet"][0].process.pid, flush=True)
time.sleep(300)
"""


def kill(node):
    with suppress(psutil.NoSuchProcess):
        for process in [*node.children(recursive=True), node]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.fixture
def cluster(monkeypatch):
    """The address, and the scheduler of the node that is not the head."""
    # Ray's socket paths must be short, so this is not under pytest's own temporary folder.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        # Without this file a head asks cloud metadata addresses where it runs, even with usage
        # statistics off; without the last variable, it looks for its address by an outside route.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        monkeypatch.setenv("HOME", home)
        monkeypatch.setenv("RAY_TMPDIR", home)
        monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        monkeypatch.setenv("RAY_AUTH_MODE", "token")
        monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        host = psutil.Popen(
            [sys.executable, "-c", NODES], cwd=home, stdout=subprocess.PIPE, text=True
        )
        try:
            address, raylet = host.stdout.readline().split()
            yield address, psutil.Process(int(raylet))
        finally:
            kill(host)


def scores(runs):
    return {run.data.tags[Tag.TRIAL]: run.data.metrics["mae"] for run in runs}


def test_the_numbers_equal_the_local_ones_even_when_a_node_is_killed(lab, cluster):
    address, node = cluster
    launcher = f"hydra/launcher=ray hydra.launcher.ray.init.address={address} workers=null"
    grid = "seed=range(0,6) dropout=low train.epochs=60 train.patience=60"
    process = start(f"train -m {SMALL} {grid} {launcher}", lab.folder)
    before = ""
    while "[1/6" not in before:
        before += (line := process.stdout.readline())
        assert line, before
    assert "on 2 workers" in before
    assert any("tensorflow" in part.path for p in node.children(True) for part in p.memory_maps())
    kill(node)
    finish(process)
    lab.sweep(f"{grid} experiment=local")
    assert len(lab.runs()) == 6
    assert scores(lab.runs()) == scores(lab.runs("local"))

    # A user's own model, whose file only this machine has.
    shutil.copy(PROJECT / "tests" / "faulty_models.py", lab.folder)
    own = "dataset=file dataset.path=ratings.csv model=bias model._target_=faulty_models.Faulty"
    output = run(f"train -m {own} model.fault=none,divide {launcher}", lab.folder, status=1)
    assert "1 trial failed" in output
    assert "ZeroDivisionError: division by zero" in output


def test_a_cluster_that_is_down_is_named_at_once(lab):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        launcher = f"hydra/launcher=ray hydra.launcher.ray.init.address={address}"
        output = run(f"train {SMALL} {launcher}", lab.folder, status=2)
    assert output.startswith(f"error: cannot reach a Ray cluster at {address}")
