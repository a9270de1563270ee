"""Time `ratinglab compare` on 2,160 runs: the paper's grid with five seeds.

    python benchmarks/compare.py [FOLDER]

The runs have real settings and simulated scores, and are written as training writes them. That
takes a few minutes; give a FOLDER to keep them for the next time.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from ratinglab.config.grid import TEXT_KEYS, plan_sweep
from ratinglab.config.overrides import parse_overrides
from ratinglab.digest import digest_of
from ratinglab.sweep.trial import Trial
from ratinglab.tracking.record import Input, Record
from ratinglab.tracking.schema import CURVES, FORMAT, Outcome, Tag, curve_key, fold_key
from ratinglab.tracking.store import Store
from ratinglab.tracking.writing import write_run
from ratinglab.workspace import Workspace

SWEEP = ["study=paper", "protocol=heldout", "seed=0,1,2,3,4"]
EXPERIMENT, FOLDS, EPOCHS = "benchmark", range(1, 6), 20
DIGESTS = {"data": digest_of("data"), "split": digest_of("split"), "code": digest_of("code")}
COMPARE = f"""
import resource, sys
from ratinglab.cli import main
assert main(["compare", "experiment={EXPERIMENT}"]) == 0
unit = 2**20 if sys.platform == "darwin" else 2**10
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
print(f"peak {{peak:.0f}} MB, TensorFlow imported: {{'tensorflow' in sys.modules}}")
"""


def simulated(trial: Trial, rng: np.random.Generator) -> Record:
    params = trial.params()
    level = 0.72 + 0.3 * float(params["dropout.rate"]) + 0.03 * (params["optimizer"] == "sgd")
    metrics = {"seconds": 1.0} | {fold_key("best_epoch", fold): 10.0 for fold in FOLDS}
    for key, scale in {"mae": 1, "rmse": 1.27, "val_mae": 1, "val_rmse": 1.27}.items():
        scores = scale * rng.normal(level, 0.005, len(FOLDS))
        metrics |= {key: scores.mean(), f"{key}_std": scores.std(ddof=1)}
        metrics |= {fold_key(key, fold): scores[fold - 1] for fold in FOLDS}
    curve = [level + 0.3 / epoch for epoch in range(1, EPOCHS + 1)]
    now = int(time.time() * 1000)
    return Record(
        name=trial.name(),
        started=now,
        ended=now,
        params=params,
        tags={
            **{Tag[key.upper()]: digest for key, digest in DIGESTS.items()},
            Tag.FORMAT: str(FORMAT),
            Tag.TRIAL: digest_of(params),
            Tag.OUTCOME: Outcome.FINISHED,
            Tag.CHOSEN: json.dumps(trial.chosen),
            Tag.COMMAND: " ".join(["ratinglab train -m", *SWEEP]),
            Tag.DATA_SUMMARY: "simulated",
            Tag.COMMIT: "0" * 40,
        },
        metrics=metrics,
        curves={curve_key(name, fold): curve for name in CURVES for fold in FOLDS},
        inputs=[Input(context=k, name=k, digest=DIGESTS[k], source=k) for k in ("data", "split")],
    )


def fill(workspace: Workspace) -> int:
    """Write the runs that the workspace lacks, and return how many it then holds."""
    os.environ.pop("MLFLOW_TRACKING_URI", None)  # simulated runs must not reach a shared server
    store = Store.open(workspace, create=True)
    experiment = store.experiment(EXPERIMENT, create=True)
    trials = plan_sweep(parse_overrides(SWEEP, text=TEXT_KEYS, sweep=True), workspace, "").trials
    listed = [
        {"trial": digest_of(t.params()), "name": t.name(), "params": t.params()} for t in trials
    ]
    plan = {"format": FORMAT, "command": "", "started": 0, "trials": listed} | DIGESTS
    store.add_plan(experiment, "plan", plan)
    held = {run.data.tags[Tag.TRIAL] for run in store.runs(experiment, "status = 'FINISHED'")}
    rng = np.random.default_rng(0)
    for trial in trials:
        if digest_of(trial.params()) not in held:
            write_run(store, experiment, simulated(trial, rng), None)
    return len(trials)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        runs = fill(Workspace(folder))
        for _ in range(options.repeats):
            started = time.perf_counter()
            output = subprocess.check_output([sys.executable, "-c", COMPARE], cwd=folder, text=True)
            print(
                f"{runs:,} runs: {time.perf_counter() - started:.1f} s, {output.splitlines()[-1]}"
            )


if __name__ == "__main__":
    main()
