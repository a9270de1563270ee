"""A command line and a study become a list of distinct trials."""

import math
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

from pydantic import Field

from ratinglab.config.composing import Composer
from ratinglab.config.overrides import MAX_TRIALS, Axes
from ratinglab.config.trials import GROUPS, TrialBuilder
from ratinglab.digest import digest_of
from ratinglab.errors import UserError
from ratinglab.settings import Settings
from ratinglab.sweep.trial import Sweep, Trial
from ratinglab.workspace import Workspace

# Keys whose values are names or paths, however much they look like numbers or lists.
TEXT_KEYS = ("experiment", "study", "dataset.path", "dataset.titles")

# Keys that describe the command rather than a trial.
_ONCE = ("study", "experiment", "workers", "rerun")


class Study(Settings):
    """A file in conf/study. A list is an axis; any other value is the same for every trial."""

    grid: dict[str, Any]
    # "KEY=VALUE" -> further axes, for the trials that match
    within: dict[str, dict[str, Any]] = Field(default_factory=dict)


def plan_sweep(axes: Axes, workspace: Workspace, command: str = "") -> Sweep:
    """Expand and validate every trial. `axes` replace the study's axes of the same key."""
    for key in _ONCE:
        if len(axes.get(key, ())) > 1:
            raise UserError(f"{key} takes one value, got {','.join(map(str, axes[key]))}")
    composer = Composer("config", workspace)
    axes = dict(axes)
    (name,) = axes.pop("study", [None])
    study = Study(grid={})
    if name is not None:
        study = Study.parse(composer.compose({"study": name}, GROUPS)["study"], "study")

    points = list(islice(_points(study, axes), MAX_TRIALS + 1))
    if not 0 < len(points) <= MAX_TRIALS:
        size = max(math.prod(map(len, (_axes(study.grid) | axes).values())), len(points))
        raise UserError(f"a sweep holds 1 to {MAX_TRIALS:,} trials; this one has {size:,}")

    builder = TrialBuilder(workspace, composer)
    distinct: dict[str, Trial] = {}
    for point in points:
        trial, config = builder.build(point)
        distinct.setdefault(digest_of(trial.config()), trial)
    return Sweep(
        trials=list(distinct.values()),
        experiment=config.experiment or name or "default",
        workers=config.workers,
        rerun=config.rerun,
        command=command,
        notices=builder.finish(),
    )


def _points(study: Study, axes: Axes) -> Iterator[dict[str, Any]]:
    for point in _product(_axes(study.grid) | axes):
        matches = {f"{key}={value}" for key, value in point.items()}
        further = {
            key: values
            for condition, grid in study.within.items()
            if condition in matches
            for key, values in _axes(grid).items()
            if key not in axes
        }
        yield from (point | extra for extra in _product(further))


def _axes(grid: dict[str, Any]) -> Axes:
    return {key: value if isinstance(value, list) else [value] for key, value in grid.items()}


def _product(axes: Axes) -> Iterator[dict[str, Any]]:
    return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
