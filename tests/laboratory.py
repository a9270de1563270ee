"""A workspace to test in, and real MLflow servers on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from support import SMALL, plan

from ratinglab.sweep.launch import prepare_jobs
from ratinglab.sweep.pool import Pool
from ratinglab.sweep.progress import Progress
from ratinglab.sweep.runner import run_jobs
from ratinglab.tracking.store import Store
from ratinglab.workspace import Workspace


@dataclass
class Lab:
    folder: Path
    pool: Pool

    def sweep(self, arguments="", progress=None, base=SMALL):
        """As `ratinglab train -m`, on the shared worker."""
        workspace, progress = Workspace(self.folder), progress or Progress()
        sweep = plan(f"{base} {arguments}", self.folder)
        jobs = prepare_jobs(sweep, workspace, progress)
        return run_jobs(sweep, jobs, self.pool, workspace, progress)

    @property
    def store(self):
        return Store.open(Workspace(self.folder))

    def runs(self, experiment="default", status=None):
        store = self.store
        where = f"attributes.status = '{status}'" if status else ""
        return list(store.runs(store.experiment(experiment), where))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


@contextmanager
def mlflow_process(arguments, folder, health="health", **environment):
    """Run `mlflow ARGUMENTS` on a free loopback port. Yields its address and a way to kill it."""
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "mlflow", *arguments, "--host=127.0.0.1", f"--port={port}"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"} | environment
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(
            command, cwd=folder, env=env, stdout=log, stderr=log, start_new_session=True
        )

    def answers():
        assert server.poll() is None, (folder / "server.log").read_text()
        with suppress(OSError), urllib.request.urlopen(f"{address}/{health}", timeout=5):
            return True

    def kill():
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()

    try:
        wait_until(answers)
        yield address, kill
    finally:
        kill()
