"""From a run in MLflow back to its trial and its ratings, and on to a recommender."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ratinglab.data.prepare import prepare
from ratinglab.data.prepared import MANIFEST, Prepared
from ratinglab.data.settings import DatasetSettings, SplitSettings
from ratinglab.data.sources import existing
from ratinglab.errors import UserError
from ratinglab.serving.recommender import Recommender
from ratinglab.serving.refit import refit
from ratinglab.sweep.identity import model_code, training_code
from ratinglab.sweep.progress import Progress
from ratinglab.sweep.trial import Trial
from ratinglab.targets import model_class
from ratinglab.tracking.choosing import Choice
from ratinglab.tracking.schema import Tag
from ratinglab.training.recipe import OPTIMIZERS, Activation, Recipe, Train
from ratinglab.workspace import Workspace

_SCORES = {"val_mae": "validation MAE", "val_rmse": "RMSE", "mae": "test MAE", "rmse": "RMSE"}


def refit_choice(
    choice: Choice,
    workspace: Workspace,
    progress: Progress,
    ratings: pd.DataFrame | str | None = None,
    titles: str | None = None,
) -> Recommender:
    """Fit the chosen settings to all ratings, for the mean of the epochs that its folds kept.

    Args:
        ratings: The run's own ratings, as a data frame or a path, if they are not where it read
            them. Any others are refused.
        titles: A file of items and titles, in place of the run's.
    """
    info, tags, metrics = choice.run.info, choice.run.data.tags, choice.run.data.metrics
    scores = [f"{label} {metrics[key]:.4f}" for key, label in _SCORES.items() if key in metrics]
    progress.say(f"{info.run_name}: {', '.join(scores)}")
    progress.say(f"Run {info.run_id} of experiment '{choice.experiment}' is {choice.reason}.")
    if choice.config["protocol"] == "paper" and "best_epoch" in metrics:
        progress.say(
            "Notice: under protocol=paper the scored rows also chose the number of epochs."
        )

    trial = _trial(choice.config, tags[Tag.MODEL_CLASS], workspace)
    if model_code(type(trial.recipe.model)) != tags.get(Tag.MODEL_CODE):
        raise UserError(
            f"the code of {tags[Tag.MODEL_CLASS]} has changed since run {info.run_id}; "
            "restore it, or train it again and name the new run with run="
        )
    if training_code() != tags[Tag.CODE]:
        progress.say("Notice: another version of ratinglab's training code gave those scores.")
    if titles:
        trial = replace(trial, dataset=trial.dataset.model_copy(update={"titles": titles}))
    data = _data(trial, tags[Tag.DATA], ratings, workspace, progress)
    if data.data_digest != tags[Tag.DATA]:
        raise UserError(
            f"the ratings in {data.source} are not those of run {info.run_id} (digest "
            f"{data.data_digest[:8]}, not {tags[Tag.DATA][:8]}): they have changed since; train "
            "on them in a new experiment=, or give the old ones with data=PATH"
        )
    if titles not in (None, "none") and data.titles is None:
        raise UserError(
            f"titles={titles} gave no item a title: its ids must be those of the ratings, and a "
            "run that was trained on a data frame needs data=PATH too"
        )
    epochs = round(metrics["best_epoch"]) if "best_epoch" in metrics else None
    recommender = refit(trial, data, epochs, progress)
    return replace(recommender, facts=recommender.facts | {"run": choice.facts()})


def _trial(config: dict[str, Any], target: str, workspace: Workspace) -> Trial:
    """The inverse of `Trial.config`. No file in conf/ is read, as it may have been edited since."""
    optimizer, train = config.get("optimizer"), config.get("train")
    dropout = config.get("dropout", {"name": "none", "rate": 0.0})
    recipe = Recipe(
        model=model_class(target, workspace).parse(config["model"], "model"),
        protocol=config["protocol"],
        seed=config["seed"],
        activation=Activation.parse(config.get("activation", {}), "activation"),
        dropout=dropout["rate"],
        optimizer=optimizer and OPTIMIZERS[optimizer["name"]].parse(optimizer, "optimizer"),
        train=train and Train.parse(train, "train"),
    )
    dataset, split = DatasetSettings.parse(config["dataset"]), SplitSettings.parse(config["split"])
    return Trial(dataset, split, recipe, dropout["name"])


def _data(
    trial: Trial,
    digest: str,
    ratings: pd.DataFrame | str | None,
    workspace: Workspace,
    progress: Progress,
) -> Prepared:
    dataset, frame = trial.dataset, None
    if isinstance(ratings, pd.DataFrame):
        dataset, frame = dataset.model_copy(update={"name": "file", "path": None}), ratings
    elif ratings:
        existing("data", ratings, workspace)
        dataset = dataset.model_copy(update={"path": ratings})
    elif dataset.name == "file" and not dataset.path:
        return _kept_frame(digest, workspace)
    elif dataset.path and not (workspace.root / Path(dataset.path).expanduser()).exists():
        raise UserError(
            f"the run's ratings, {dataset.path}, are no longer there; "
            "say where they are with data=PATH"
        )
    return prepare(dataset, trial.split, workspace, frame=frame, notify=progress.say)


def _kept_frame(digest: str, workspace: Workspace) -> Prepared:
    """A data frame is in no file, but the workspace keeps what was prepared from it."""
    manifests = (workspace.state / "splits").glob(f"*/{MANIFEST}")
    for manifest in sorted(manifests, key=lambda path: -path.stat().st_mtime):
        if (data := Prepared.open(manifest.parent)).data_digest == digest and data.intact():
            return data
    raise UserError(
        "the run was trained on a data frame, of which this workspace has no copy; "
        "save it to a file, and give that with data=PATH"
    )
