"""A command line and a study become a list of distinct trials."""

import math
from collections.abc import Iterator
from itertools import islice, product
from typing import Any, Literal

from pydantic import Field

from ratinglab.config.composing import Composer
from ratinglab.config.overrides import MAX_TRIALS, Axes
from ratinglab.config.trials import GROUPS, TrialBuilder
from ratinglab.digest import digest_of
from ratinglab.errors import UserError
from ratinglab.settings import Settings, unknown
from ratinglab.sweep.trial import Sweep, Trial
from ratinglab.workspace import Workspace

# Keys whose values are names or paths, however much they look like numbers or lists.
TEXT_KEYS = ("experiment", "study", "dataset.path", "dataset.titles")

# Keys that describe the command rather than a trial.
_LAUNCHER, _ADDRESS = "hydra/launcher", "hydra.launcher.ray.init.address"
_ONCE = ("study", "experiment", "workers", "rerun", _LAUNCHER, _ADDRESS)


class Study(Settings):
    """A file in conf/study. A list is an axis; any other value is the same for every trial."""

    command: Literal["train", "tune"] = "train"  # under tune, the axes are searched
    grid: dict[str, Any]
    # "KEY=VALUE" -> further axes, for the trials that match
    within: dict[str, dict[str, Any]] = Field(default_factory=dict)

    @classmethod
    def named(cls, name: str | None, composer: Composer) -> "Study":
        if name is None:
            return cls(grid={})
        return cls.parse(composer.compose({"study": name}, GROUPS)["study"], "study")

    def further(self, point: dict[str, Any]) -> Axes:
        """The axes that `within` adds for the trials that have these settings."""
        matches = {f"{key}={value}" for key, value in point.items()}
        grids = (grid for condition, grid in self.within.items() if condition in matches)
        return {key: values for grid in grids for key, values in axes_of(grid).items()}


def plan_sweep(axes: Axes, workspace: Workspace, command: str = "") -> Sweep:
    """Expand and validate every trial. `axes` replace the study's axes of the same key."""
    refuse_lists(axes)
    composer = Composer("config", workspace)
    axes = dict(axes)
    (name,) = axes.pop("study", [None])
    ray_address = pop_launcher(axes)
    study = Study.named(name, composer)
    if study.command == "tune":
        raise UserError(f"study={name} is a search; run it with `ratinglab tune study={name}`")

    points = list(islice(_points(study, axes), MAX_TRIALS + 1))
    if not 0 < len(points) <= MAX_TRIALS:
        size = max(math.prod(map(len, (axes_of(study.grid) | axes).values())), len(points))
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
        ray_address=ray_address,
        command=command,
        notices=builder.finish(),
    )


def refuse_lists(axes: Axes, *also: str) -> None:
    """Keys that describe the command cannot be swept."""
    for key in (*_ONCE, *also):
        if len(axes.get(key, ())) > 1:
            raise UserError(f"{key} takes one value, got {','.join(map(str, axes[key]))}")


def pop_launcher(axes: Axes) -> str | None:
    """The Ray address, under the keys that Hydra's own Ray launcher uses; None for no cluster."""
    (launcher,), (address,) = axes.pop(_LAUNCHER, ["basic"]), axes.pop(_ADDRESS, [None])
    if launcher not in ("basic", "ray"):
        raise unknown(_LAUNCHER, str(launcher), ["basic", "ray"])
    if address and launcher != "ray":
        raise UserError(f"{_ADDRESS} needs {_LAUNCHER}=ray")
    return str(address or "auto") if launcher == "ray" else None


def _points(study: Study, axes: Axes) -> Iterator[dict[str, Any]]:
    for point in points_of(axes_of(study.grid) | axes):
        further = {key: values for key, values in study.further(point).items() if key not in axes}
        yield from (point | extra for extra in points_of(further))


def axes_of(grid: dict[str, Any]) -> Axes:
    return {key: value if isinstance(value, list) else [value] for key, value in grid.items()}


def points_of(axes: Axes) -> Iterator[dict[str, Any]]:
    return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
