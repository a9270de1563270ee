"""A `tune` command line, its study and the models' spaces become a list of searches."""

import math
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, Literal

from pydantic import Field

from ratinglab.analysis.search.history import Definition
from ratinglab.analysis.search.space import Choice, Point, Range, Space, Value, typed
from ratinglab.config.composing import Composer
from ratinglab.config.grid import Study, axes_of, points_of, pop_launcher, refuse_lists
from ratinglab.config.overrides import MAX_TRIALS, Axes
from ratinglab.config.search_space import divided, refined
from ratinglab.config.trials import TrialBuilder
from ratinglab.errors import UserError
from ratinglab.models.base import GradientModel
from ratinglab.settings import Settings
from ratinglab.sweep.search.plan import Budget, Search, Tuning
from ratinglab.sweep.trial import Sweep, Trial, flattened
from ratinglab.workspace import Workspace

MOST_SEARCHES = 100
USUAL_TRIALS = 50
_COMMAND_KEYS = ("experiment", "workers", "rerun")


class TuneSettings(Settings):
    """The keys of conf/tune.yaml."""

    search: dict[str, Any] | None = None
    trials: int | None = Field(ge=1, le=MAX_TRIALS)
    minutes: float | None = Field(gt=0)
    finalists: int = Field(ge=0, le=100)
    metric: Literal["mae", "rmse"]
    prune: bool

    @property
    def budget(self) -> Budget:
        if self.minutes is None:
            return Budget(self.trials or USUAL_TRIALS, math.inf, self.finalists)
        return Budget(self.trials or MAX_TRIALS, 60 * self.minutes, self.finalists)


def plan_tuning(axes: Axes, workspace: Workspace, command: str = "") -> Tuning:
    """Validate every search. The command line overrides the study, and the study the space."""
    refuse_lists(axes, *TuneSettings.model_fields)
    axes = dict(axes)
    if pop_launcher(axes):
        raise UserError("tune runs on this machine's cores only; leave out hydra/launcher=ray")
    (name,) = axes.pop("study", [None])
    planner = _Planner(workspace)
    study = Study.named(name, planner.builder.composer)
    given = {"split": ["holdout"]} | axes_of(study.grid) | axes
    apart = {key: values for key, values in given.items() if _separates(key)}
    common = {key: given.pop(key)[0] for key in _COMMAND_KEYS if key in given}
    # The model comes last, so that searches on the same split follow each other.
    apart |= {"model": apart.pop("model")} if "model" in apart else {}
    points = list(islice(points_of(apart), MOST_SEARCHES + 1))
    if not 0 < len(points) <= MOST_SEARCHES:
        count = math.prod(map(len, apart.values()))
        raise UserError(f"a command holds 1 to {MOST_SEARCHES} searches; this one has {count:,}")

    searches = []
    for point in points:
        further = {key: values for key, values in study.further(point).items() if key not in axes}
        searches.append(planner.search(point, given | _single(point) | further))
    config = planner.builder.build(points[0] | common)[1]
    notices = planner.builder.finish()
    if any(search.probes[0].split.folds for search in searches):
        notices.append(
            "under split=kfold one fold's validation ratings are another's test ratings, so the "
            "finalists' test scores are slightly optimistic; split=holdout keeps them apart"
        )
    sweep = Sweep(
        trials=[trial for search in searches for trial in search.probes],
        experiment=config.experiment or name or "default",
        workers=config.workers,
        rerun=config.rerun,
        command=command,
        notices=notices,
    )
    return Tuning(searches, sweep)


def _separates(key: str) -> bool:
    """Whether each value of a key gets a search of its own, rather than a place in one."""
    return key in ("model", "protocol", "seed") or key.partition(".")[0] in ("dataset", "split")


def _single(point: dict[str, Any]) -> Axes:
    return {key: [value] for key, value in point.items()}


class _Planner:
    def __init__(self, workspace: Workspace) -> None:
        self.builder = TrialBuilder(workspace, Composer("config", workspace))
        self._tune = Composer("tune", workspace)

    def search(self, point: dict[str, Any], given: Axes) -> Search:
        """The search at `point`, a choice of model and data, under the settings `given`."""
        for key, value in point.items():
            if isinstance(value, dict):
                raise UserError(f"{key} cannot be searched; list values, for a search with each")
        plain = self.builder.build(point)[0]
        model = plain.recipe.model
        if plain.recipe.protocol != "heldout":
            raise UserError("tune needs a validation part, and protocol=paper has none")
        refuse_lists(given, *TuneSettings.model_fields)
        own = {key: given.pop(key)[0] for key in TuneSettings.model_fields if key in given}
        if model.name in self._tune.options("search"):
            own.setdefault("search", model.name)
        settings = TuneSettings.parse(self._tune.compose(own, ("search",)))

        written = self._written(point, axes_of(settings.search or {}), given)
        monitor = {"train.monitor": [settings.metric]} if plain.recipe.train else {}
        fixed, space = divided(monitor | written | given)
        if not space and settings.search is None:
            raise UserError(
                f"model={model.name} has no search space: write conf/search/{model.name}.yaml, "
                "name another with search=, or list values as in optimizer.lr=0.001,0.01"
            )
        start = fixed | _first(space)
        for key, dimension in space.items():
            if isinstance(dimension, Range):
                sized = key == "train.batch_size" or key.startswith("model.")
                compiled = sized and isinstance(model, GradientModel)
                space[key] = refined(dimension, partial(self._accepts, start, key), compiled)
        space, probes = self._probed(fixed, space)

        usual = self.builder.build(fixed)[0]
        definition = Definition(
            model=model.name,
            metric=settings.metric,
            prune=settings.prune,
            space=space,
            fixed={key: typed(value) for key, value in fixed.items()},
        )
        build = partial(self._build, fixed)
        return Search(definition, settings.budget, build, _defaults(usual, space), probes)

    def _written(self, point: dict[str, Any], written: Axes, given: Axes) -> Axes:
        """A space file's keys, checked. Any may drop out later, as under another optimizer."""
        for key in written:
            if _separates(key) or key in (*_COMMAND_KEYS, *TuneSettings.model_fields, "study"):
                raise UserError(f"{key} cannot be part of a search space; give it as {key}=VALUE")
        if "optimizer" in given:
            fixed, space = divided(written)
            self._build(point | fixed, _first(space))
        return written

    def _probed(
        self, fixed: dict[str, Any], space: Space
    ) -> tuple[dict[str, Range | Choice], list[Trial]]:
        """The dimensions that can change a trial, and the trials that show it."""
        first = _first(space)
        optimizers = space["optimizer"].samples if "optimizer" in space else []
        starts = [first, *(first | {"optimizer": name} for name in optimizers[1:])]
        acting, probes = {}, []
        for key, dimension in space.items():
            for start in starts:
                trials = [self._build(fixed, start | {key: value}) for value in dimension.samples]
                probes += trials
                if any(trial.config() != trials[0].config() for trial in trials):
                    acting[key] = dimension
        largest = {key: dimension.samples[-1] for key, dimension in acting.items()}
        return acting, [*probes, self._build(fixed, largest)]

    def _build(self, fixed: dict[str, Any], point: Point) -> Trial:
        return replace(self.builder.build(fixed | point)[0], chosen=tuple(point))

    def _accepts(self, start: dict[str, Any], key: str, value: Value) -> bool:
        try:
            self.builder.build(start | {key: value})
        except UserError:
            return False
        return True


def _first(space: Space) -> Point:
    return {key: dimension.samples[0] for key, dimension in space.items()}


def _defaults(trial: Trial, space: Space) -> Point:
    values = dict(flattened(trial.config()))
    if "dropout" in space and not space["dropout"].holds(values["dropout"]):
        values["dropout"] = values["dropout.rate"]
    return {key: values.get(key) for key in space if space[key].holds(values.get(key))}
