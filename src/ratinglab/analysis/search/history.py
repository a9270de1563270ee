"""A search as MLflow holds it: its definition, and one attempt for each of its runs."""

import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ratinglab.analysis.search.space import Choice, Point, Range, typed
from ratinglab.settings import Settings

# Of `Definition` and `Step`, and of the way in which trials are proposed and pruned.
FORMAT = 1


class Definition(Settings):
    """What a search looks for. Every one of its runs carries a copy."""

    format: int = FORMAT
    model: str
    metric: Literal["mae", "rmse"]
    prune: bool
    space: dict[str, Range | Choice]
    fixed: dict[str, str]  # the other settings that were given, as they are typed

    @property
    def objective(self) -> str:
        """The metric that is minimised. It is a plain error, without any L2 term."""
        return f"val_{self.metric}"

    def command(self, point: Point) -> str:
        """The command that trains and scores one point."""
        settings = self.fixed | {key: typed(value) for key, value in point.items()}
        return shlex.join(["ratinglab", "train", *map("=".join, settings.items())])


class Step(Settings):
    """A run's place in its search."""

    number: int  # from 1
    point: Point
    trial: str  # the identity that these settings have as an ordinary trial
    reached: int = 100  # how far through its epochs a pruned trial came, in percent
    clock: float = 0.0  # the seconds that the search had run when this trial ended


@dataclass(frozen=True)
class Attempt:
    """One trial of a search: "finished", "pruned", "diverged" or "failed"."""

    step: Step
    outcome: str
    metrics: Mapping[str, float] = field(default_factory=dict)
    cause: str = ""
    run_id: str = ""


@dataclass(frozen=True)
class History:
    """A search's attempts, by number.

    `identity` holds what must agree for scores to be compared, as a cohort's does. `facts` holds
    the latest run's `command` and `data_summary`.
    """

    search: str
    definition: Definition
    attempts: Sequence[Attempt]
    identity: Mapping[str, str] = field(default_factory=dict)
    facts: Mapping[str, str] = field(default_factory=dict)

    def score(self, attempt: Attempt) -> float:
        """The validation error; of a pruned trial, the best that it reached."""
        return attempt.metrics.get(self.definition.objective, math.nan)

    @property
    def ranked(self) -> list[Attempt]:
        """The attempts that trained to the end, best first by validation error."""
        finished = [attempt for attempt in self.attempts if attempt.outcome == "finished"]
        return sorted(finished, key=lambda attempt: (self.score(attempt), attempt.step.number))
