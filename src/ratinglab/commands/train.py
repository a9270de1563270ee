"""Train one trial, or with -m a grid of them, and record each in MLflow.

usage: ratinglab train [-m] [--dry-run] [KEY=VALUE ...]

  -m, --multirun  run the product of the listed values: activation=relu,selu dropout=none,low
  --dry-run       list the trials, or show the one trial's settings, and stop
"""

import shlex
from typing import TYPE_CHECKING

import yaml

from ratinglab.config.composing import Composer
from ratinglab.config.grid import TEXT_KEYS, plan_sweep
from ratinglab.config.overrides import parse_overrides
from ratinglab.config.trials import GROUPS
from ratinglab.errors import UserError
from ratinglab.sweep.launch import launch
from ratinglab.sweep.progress import Progress, counted
from ratinglab.sweep.table import show_results
from ratinglab.sweep.trial import Sweep, flattened
from ratinglab.tracking.schema import Outcome
from ratinglab.workspace import Workspace

if TYPE_CHECKING:
    from ratinglab.tracking.record import Summary

_MULTIRUN, _DRY_RUN = {"-m", "--multirun"}, "--dry-run"


def main(arguments: list[str]) -> int:
    workspace = Workspace()
    multirun = bool(_MULTIRUN & set(arguments))
    overrides = [word for word in arguments if word not in {*_MULTIRUN, _DRY_RUN}]
    axes = parse_overrides(overrides, text=TEXT_KEYS, sweep=multirun)
    sweep = plan_sweep(axes, workspace, shlex.join(["ratinglab", "train", *arguments]))
    if len(sweep.trials) > 1 and not multirun:
        raise UserError(f"study={axes['study'][0]} is a grid of {len(sweep.trials)} trials; add -m")
    if _DRY_RUN in arguments:
        _describe(sweep)
        return 0
    return exit_status(train(sweep, workspace))


def train(sweep: Sweep, workspace: Workspace) -> "list[Summary]":
    """Run a sweep in front of the user."""
    progress = Progress()
    summaries = launch(sweep, workspace, progress)
    show_results(summaries, progress)
    experiment = shlex.quote(f"experiment={sweep.experiment}")
    progress.say(f"Next: `ratinglab compare {experiment}`, or `mlflow ui` (under Model training).")
    return summaries


def exit_status(summaries: "list[Summary]") -> int:
    """Divergence is a finding; only a failure is an error."""
    return int(any(summary.outcome == Outcome.FAILED for summary in summaries))


def describe_keys() -> str:
    """The choices and defaults, for --help."""
    composer = Composer("config", Workspace())
    choices = [f"  {group}={','.join(composer.options(group))}" for group in GROUPS]
    defaults = [
        f"  {key}={'null' if value is None else value}"
        for key, value in flattened(composer.compose({}))
        if not key.endswith("_target_")
    ]
    return "\n".join(["choices:", *choices, "", "defaults:", *defaults])


def _describe(sweep: Sweep) -> None:
    if len(sweep.trials) == 1:
        print(yaml.safe_dump(sweep.trials[0].config(), allow_unicode=True, sort_keys=False), end="")
        return
    print(*(trial.name() for trial in sweep.trials), sep="\n")
    print(f"{counted(len(sweep.trials), 'trial')} for experiment '{sweep.experiment}'.")
