"""The commands as Python, for notebooks. They run the same code, and record in the same MLflow."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ratinglab.analysis.search.space import typed
from ratinglab.analysis.trials import SCORES, Metric, key_order
from ratinglab.config.grid import axes_of, plan_sweep
from ratinglab.config.overrides import MAX_TRIALS, Axes
from ratinglab.errors import UserError
from ratinglab.sweep.launch import launch, prepare_jobs
from ratinglab.sweep.progress import Progress
from ratinglab.sweep.trial import Sweep
from ratinglab.tracking.schema import Outcome
from ratinglab.workspace import Workspace

if TYPE_CHECKING:
    from ratinglab.report.experiment import Report
    from ratinglab.serving.recommender import Recommender

Keys = Mapping[str, Any] | None

# In a run's recorded command, this stands for the data frame saved as a file.
_FRAME_AS_FILE = "dataset.path=DATA_FRAME.csv"


class Lab:
    """Some ratings, and a workspace in which to study them.

    Every method that trains takes the settings of `ratinglab train`: as keywords, and in a dict
    where a key has a dot in it. Those given here hold for all of them.

        lab = Lab(frame, split="holdout")
        lab.evaluate({"optimizer.lr": 0.003}, model="mf")

    Args:
        ratings: A data frame with the columns user, item and rating, or the path of a file. With
            neither, `dataset=` names the ratings.
        folder: The workspace, where `mlflow ui` and the commands then find the runs.
        quiet: Print nothing.
    """

    def __init__(
        self,
        ratings: pd.DataFrame | Path | str | None = None,
        settings: Keys = None,
        *,
        folder: Path | str = ".",
        quiet: bool = False,
        **keywords: Any,
    ) -> None:
        self.workspace = Workspace(Path(folder).expanduser().resolve())
        self._quiet = quiet
        self._shared = _single(_merged(settings, keywords))
        self._experiment: str | None = self._shared.get("experiment", [None])[0]
        # A copy, so that later edits cannot put trials on other ratings into one experiment.
        self._frame = ratings.copy(deep=False) if isinstance(ratings, pd.DataFrame) else None
        if isinstance(ratings, Path | str):
            here = self.workspace.root == Path.cwd()
            path = ratings if here else Path(ratings).expanduser().absolute()
            self._shared["dataset.path"] = [str(path)]
        elif ratings is not None and self._frame is None:
            kind = type(ratings).__name__
            raise UserError(f"ratings must be a pandas DataFrame or a path, got a {kind}")
        if ratings is not None:
            self._shared.setdefault("dataset", ["file"])

    def evaluate(self, settings: Keys = None, **keywords: Any) -> "pd.Series[Any]":
        """Train and score one trial, unless MLflow holds it. Returns its row, as `sweep` does."""
        sweep = self._one_trial(_merged(settings, keywords))
        row = self._run(sweep).iloc[0]
        if row["outcome"] == Outcome.FAILED:
            raise UserError(f"'{row.name}' failed: {row['cause']}")
        return row

    def sweep(self, settings: Keys = None, **keywords: Any) -> pd.DataFrame:
        """Run the product of the listed values, as `train -m` does.

        Returns a row for each trial, by name and in the order of the grid: the settings that vary,
        `mae`, `rmse`, `val_mae`, `val_rmse`, `outcome`, `cause` and `run_id`.
        """
        axes = self._shared | axes_of(_merged(settings, keywords))
        return self._run(
            plan_sweep(axes, self.workspace, self._command("ratinglab train -m", axes))
        )

    def compare(
        self,
        experiment: str | None = None,
        by: str | None = None,
        metric: Metric = "mae",
        *,
        within: str | None = None,
    ) -> "Report":
        """Analyse an experiment, by default the one that this lab last trained in.

        The result has `show()`, `html()`, `write()`, and data frames such as `comparison.summary`.
        """
        from ratinglab.report.experiment import compare

        experiment = experiment or self._experiment
        return compare(experiment, by, metric, within=within, workspace=self.workspace)

    def fit(self, settings: Keys = None, **keywords: Any) -> "Recommender":
        """Fit these settings to all ratings, without scoring or recording anything.

        A model that stops early is trained twice: first to find its epochs on the validation part.
        """
        from ratinglab.serving.refit import refit

        sweep, progress = self._one_trial(_merged(settings, keywords)), Progress(self._quiet)
        for notice in sweep.notices:
            progress.say(f"Notice: {notice}.")
        (job,) = prepare_jobs(sweep, self.workspace, progress, frame=self._frame)
        return refit(job.trial, job.data, None, progress)

    def refit(
        self, experiment: str | None = None, run: str | None = None, metric: Metric | None = None
    ) -> "Recommender":
        """Fit an experiment's best trial, or the `run` with this id, to all ratings.

        This is the model that `ratinglab export` saves.
        """
        from ratinglab.serving.export import refit_choice
        from ratinglab.tracking.choosing import choose
        from ratinglab.tracking.store import Store

        experiment = experiment or (None if run else self._experiment)
        choice = choose(Store.open(self.workspace), experiment, run, metric)
        path = self._shared.get("dataset.path", [None])[0]
        ratings = path if self._frame is None else self._frame
        return refit_choice(choice, self.workspace, Progress(self._quiet), ratings)

    def _one_trial(self, settings: Mapping[str, Any]) -> Sweep:
        axes = self._shared | _single(settings)
        for key, value in settings.items():
            if isinstance(value, list) and "." not in key:
                raise UserError(f"{key}={typed(value)} lists several values; use sweep() for that")
        sweep = plan_sweep(axes, self.workspace, self._command("ratinglab train", axes))
        if len(sweep.trials) > 1:
            study = axes["study"][0]
            raise UserError(f"study={study} is a grid of {len(sweep.trials)} trials; use sweep()")
        return sweep

    def _run(self, sweep: Sweep) -> pd.DataFrame:
        summaries = launch(sweep, self.workspace, Progress(self._quiet), self._frame)
        from ratinglab.tracking.reading import read_trials
        from ratinglab.tracking.store import Store

        self._experiment, digests = sweep.experiment, [summary.trial for summary in summaries]
        columns = [*SCORES, "outcome", "cause", "run_id"]
        trials, _ = read_trials(Store.open(self.workspace), sweep.experiment, digests)
        chosen = frozenset().union(*trials.runs["chosen"])
        varied = sorted((key for key in chosen if len(trials.values(key)) > 1), key=key_order)
        rows = trials.settings[varied].join(trials.runs[["name", *columns]])
        return rows.loc[digests].set_index("name")

    def _command(self, command: str, axes: Axes) -> str:
        words = [f"{key}={','.join(map(typed, values))}" for key, values in axes.items()]
        return f"{command} {shlex.join(words + [_FRAME_AS_FILE] * (self._frame is not None))}"


def _merged(settings: Keys, keywords: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(settings, Mapping | None):
        raise UserError(f"settings must be a dict or keywords, as in model='mf'; got {settings!r}")
    return {key: _plain(key, value) for key, value in _dotted({**(settings or {}), **keywords})}


def _dotted(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """`train={"epochs": 5}` is `train.epochs=5`."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            for inner, each in _dotted(value):
                yield f"{key}.{inner}".removesuffix(".name"), each
        else:
            yield key, value


def _plain(key: str, value: Any) -> Any:
    """In the types that YAML has, whether it came as a tuple, a range, an array or a path."""
    if isinstance(value, list | tuple | range | np.ndarray | pd.Series | pd.Index):
        if not 0 < len(value) <= MAX_TRIALS:
            raise UserError(f"{key} must have between 1 and {MAX_TRIALS:,} values")
        return [_plain(key, each) for each in value]
    if isinstance(value, Path | np.generic):
        return str(value) if isinstance(value, Path) else value.item()
    if not isinstance(value, str | int | float | None):
        raise UserError(f"{key} must be text, a number or a list of them, got {value!r:.80}")
    return value


def _single(settings: Mapping[str, Any]) -> Axes:
    return {key: [value] for key, value in settings.items()}
