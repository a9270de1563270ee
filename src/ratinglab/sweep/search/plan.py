"""What one `tune` command asks for."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ratinglab.analysis.search.history import Definition
from ratinglab.analysis.search.space import Point
from ratinglab.config.overrides import MAX_TRIALS
from ratinglab.sweep.progress import counted
from ratinglab.sweep.trial import Sweep, Trial


@dataclass(frozen=True)
class Budget:
    """How far a search goes, over all the commands that work on it."""

    trials: int
    seconds: float
    finalists: int

    def __str__(self) -> str:
        timed = math.isfinite(self.seconds)
        limits = [counted(self.trials, "trial")] * (self.trials < MAX_TRIALS or not timed)
        return " or ".join(limits + [f"{self.seconds / 60:g} min"] * timed)


@dataclass(frozen=True)
class Search:
    """One model's search on one split.

    Attributes:
        build: The validated trial at a point of the space.
        defaults: The model's own defaults, as far as the space holds them.
        probes: Trials at every choice and both ends of every range. Between them they read each
            file that any trial of the search can read, so they stand for it in its identity.
    """

    definition: Definition
    budget: Budget
    build: Callable[[Point], Trial]
    defaults: Point
    probes: list[Trial]

    def __str__(self) -> str:
        definition = self.definition
        aim = f"the lowest validation {definition.metric.upper()}"
        lines = [f"  {key}: {dimension}" for key, dimension in definition.space.items()]
        return "\n".join([f"Searching {definition.model} for {aim}, in {self.budget}:", *lines])


@dataclass(frozen=True)
class Tuning:
    """Some searches. `sweep` holds all their probes, and the settings of the whole command."""

    searches: list[Search]
    sweep: Sweep
