"""Time and memory of a command, run as a user would run it."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    own_cpu: float  # seconds of the first process alone, without its workers
    gigabytes: float  # the peak over all its processes, with shared pages counted once


def measure(command, folder, *, status=0, memory=False):
    """Run `command` in `folder`. Watching the `memory` slows it a little."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {key: value for key, value in os.environ.items() if key != "MLFLOW_TRACKING_URI"}
    peak = own_cpu = 0.0
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(
            shlex.split(command), cwd=folder, env=env | {"PATH": path}, stdout=log, stderr=log
        )
        while process.poll() is None:
            with suppress(psutil.Error):  # a process may end while it is looked at
                first = psutil.Process(process.pid)
                own_cpu = sum(first.cpu_times()[:2])
                if memory:
                    family = [first, *first.children(recursive=True)]
                    peak = max(peak, sum(each.memory_full_info().pss for each in family))
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
        seconds = time.perf_counter() - started
        if process.returncode != status:
            log.seek(0)
            sys.exit(f"{command} ended with status {process.returncode}:\n{log.read()}")
    return Cost(seconds, own_cpu, peak / 1e9)
