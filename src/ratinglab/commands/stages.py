"""The stages of dvc.yaml: `python -m ratinglab.commands.stages fetch|split|sweep|compare`."""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import Any

import yaml

from ratinglab.cli import guarded
from ratinglab.commands import tune
from ratinglab.commands.train import exit_status, train
from ratinglab.config.composing import Composer
from ratinglab.config.grid import TEXT_KEYS, Study, plan_sweep
from ratinglab.config.overrides import parse_overrides
from ratinglab.data import sources
from ratinglab.errors import UserError
from ratinglab.sweep.launch import prepare_jobs
from ratinglab.sweep.progress import Progress
from ratinglab.sweep.search.plan import Tuning
from ratinglab.sweep.trial import Sweep, flattened
from ratinglab.tracking.schema import FORMAT
from ratinglab.workspace import Workspace


def fetch(workspace: Workspace) -> int:
    datasets = {trial.dataset for trial in _trials(_planned(workspace)).trials}
    for dataset in datasets:
        for path in filter(None, {dataset.path, dataset.titles} - {"none"}):
            # DVC watches only data/, so a change anywhere else would leave stale results standing.
            if not Path(os.path.normpath(workspace.root / path)).is_relative_to(workspace.data):
                raise UserError(f"DVC versions only what is in data/; move or link {path} there")
        sources.fetch(dataset, workspace, print)
    _write(workspace.state / "fetched.json", sorted({dataset.name for dataset in datasets}))
    return 0


def split(workspace: Workspace) -> int:
    prepare_jobs(_trials(_planned(workspace)), workspace, Progress(), versioned=True)
    return 0


def sweep(workspace: Workspace) -> int:
    from ratinglab.tracking.database import create_database

    planned = _planned(workspace)
    if isinstance(planned, Tuning):
        tuned = tune.run(planned, workspace)
        summaries, status = tuned.finalists, int(tuned.failed)
        searches = {history.search: len(history.attempts) for history in tuned.histories}
    else:
        summaries = train(planned, workspace)
        searches, status = {}, exit_status(summaries)
    receipt = {
        "format": FORMAT,
        "experiment": _trials(planned).experiment,
        "trials": [summary.trial for summary in summaries],
        "runs": [summary.run_id for summary in summaries],
        "searches": searches,  # with their numbers of trials, so that a longer one is a change
    }
    _write(workspace.state / "receipt.json", receipt)
    create_database(workspace)  # dvc.yaml names it, even when the runs go to a server.
    return status


def compare(workspace: Workspace) -> int:
    from ratinglab.commands.compare import main

    receipt = workspace.state / "receipt.json"
    experiment = json.loads(receipt.read_bytes())["experiment"]
    output = Path(workspace.reports.name, _params(workspace)["study"])
    return main([f"experiment={experiment}", f"output={output}", f"plan={receipt}"])


def _params(workspace: Workspace) -> dict[str, Any]:
    values = yaml.safe_load((workspace.root / "params.yaml").read_bytes())
    params = {key: value for key, value in flattened(values) if value is not None}
    if not isinstance(params.get("study"), str):
        raise UserError("params.yaml must name a study, as in `study: quick`")
    return params


def _planned(workspace: Workspace) -> Sweep | Tuning:
    params = _params(workspace)
    arguments = [f"{key}={value}" for key, value in params.items()]
    if Study.named(params["study"], Composer("config", workspace)).command == "tune":
        return tune.planned(arguments, workspace)
    axes = parse_overrides(arguments, text=TEXT_KEYS, sweep=True)
    return plan_sweep(axes, workspace, shlex.join(["ratinglab", "train", "-m", *arguments]))


def _trials(planned: Sweep | Tuning) -> Sweep:
    """A sweep with the planned datasets, splits and experiment."""
    return planned.sweep if isinstance(planned, Tuning) else planned


def _write(file: Path, content: object) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(content, indent=1), encoding="utf-8")


if __name__ == "__main__":
    stages = {stage.__name__: stage for stage in (fetch, split, sweep, compare)}
    sys.exit(guarded(lambda: stages[sys.argv[1]](Workspace())))
