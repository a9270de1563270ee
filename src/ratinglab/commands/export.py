"""Refit an experiment's best trial on all ratings, and save it as an MLflow model.

usage: ratinglab export output=DIR [KEY=VALUE ...]

  output=DIR       the folder to make
  experiment=NAME  default: the experiment with the latest run
  run=ID           this run, in place of the experiment's best
  metric=mae|rmse  what makes a trial the best; default: what a search minimised, else mae
  data=PATH        where the run's ratings are now, if they have moved
  titles=PATH      a file of items and titles; default: those that the run had
  name=NAME        also register the model in MLflow under this name
  alias=ALIAS      and point this alias at the new version, such as champion
  overwrite=true   replace an earlier export in DIR
"""

import os
import shlex
from pathlib import Path
from typing import Literal

from ratinglab.config.command import command_settings
from ratinglab.errors import UserError
from ratinglab.serving.settings import Registration, WithPaths
from ratinglab.sweep import worker
from ratinglab.workspace import Workspace


class ExportSettings(Registration, WithPaths):
    """The keys of conf/export.yaml."""

    output: Path | None = None
    experiment: str | None = None
    run: str | None = None
    metric: Literal["mae", "rmse"] | None = None
    data: str | None = None
    titles: str | None = None
    overwrite: bool = False


def main(arguments: list[str]) -> int:
    workspace = Workspace()
    settings = command_settings("export", arguments, ExportSettings, workspace)
    if (folder := settings.output) is None:
        raise UserError("output= is required: the folder to save the model in")
    # Before NumPy loads: train as a worker does, so that the model does not depend on the cores.
    os.environ.update(worker.environment())
    from ratinglab.serving.destination import check_folder

    check_folder(folder, settings.overwrite)

    # After the checks, so that mistakes fail fast.
    from ratinglab.serving.export import refit_choice
    from ratinglab.sweep.progress import Progress
    from ratinglab.tracking.choosing import choose
    from ratinglab.tracking.registry import register
    from ratinglab.tracking.store import Store

    store, progress = Store.open(workspace), Progress()
    choice = choose(store, settings.experiment, settings.run, settings.metric)
    recommender = refit_choice(choice, workspace, progress, settings.data, settings.titles)
    recommender.save(folder, settings.overwrite)
    untitled = " It has no item titles; titles=FILE adds them." * (recommender.titles is None)
    progress.say(f"Saved to {folder}.{untitled}")
    if settings.name:
        address = register(store, folder, choice.run.info.run_id, settings.name, settings.alias)
        also = f", and models:/{settings.name}@{settings.alias}" if settings.alias else ""
        progress.say(f"Registered as {address}{also}.")
    words = shlex.join([f"from={folder}", f"user={recommender.users[0]}"])
    progress.say(f"Next: `ratinglab recommend {words}`.")
    return 0
