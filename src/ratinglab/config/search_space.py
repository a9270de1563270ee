"""A search space as it is written, in YAML or on the command line, becomes dimensions."""

import math
from collections.abc import Callable
from typing import Any

from ratinglab.analysis.search.space import Choice, Range, Value, typed
from ratinglab.config.overrides import Axes
from ratinglab.errors import UserError
from ratinglab.settings import Settings

MOST_CHOICES = 64
RUNGS, MOST_DOUBLINGS = 5, 7


class _Bounds(Settings):
    low: float
    high: float
    log: bool = False


def divided(axes: Axes) -> tuple[dict[str, Any], dict[str, Range | Choice]]:
    """The keys that have one value, and those that have a list or a range."""
    fixed: dict[str, Any] = {}
    space: dict[str, Range | Choice] = {}
    for key, values in axes.items():
        if len(values) == 1 and isinstance(values[0], dict):
            space[key] = _range(key, values[0])
        elif values and values.count(values[0]) == len(values):
            fixed[key] = values[0]
        elif not 0 < len(values) <= MOST_CHOICES:
            raise UserError(
                f"{key} lists {len(values):,} values; give 1 to {MOST_CHOICES}, or a range "
                "such as '{low:1,high:100}'"
            )
        elif odd := [value for value in values if not isinstance(value, Value)]:
            raise UserError(f"{key} may list only numbers and names, got {typed(odd[0])}")
        else:
            space[key] = Choice.of(values)
    return fixed, space


def refined(bounds: Range, accepts: Callable[[Value], bool], compiled: bool) -> Range | Choice:
    """The range as its setting takes it: whole numbers only, unless it `accepts` a fraction.

    Each value of a `compiled` setting costs a compilation and memory that TensorFlow never frees,
    so its range becomes a short ladder: doublings on a log scale, else even steps.
    """
    low, high = bounds.low, bounds.high
    whole = low.is_integer() and high.is_integer() and not accepts(low + 0.5)
    bounds = bounds.model_copy(update={"whole": whole})
    if not compiled:
        return bounds
    if bounds.log:
        steps = min(max(round(math.log2(high / low)), 2), MOST_DOUBLINGS)
        rungs = [low * (high / low) ** (step / steps) for step in range(steps + 1)]
    else:
        rungs = [low + (high - low) * step / (RUNGS - 1) for step in range(RUNGS)]
    return Choice.of([bounds.value(rung) for rung in rungs])


def _range(key: str, written: dict[str, Any]) -> Range:
    bounds = _Bounds.parse(written, key)
    if not bounds.low < bounds.high or math.isinf(bounds.high - bounds.low):
        raise UserError(f"{key}: low={bounds.low:g} must be below high={bounds.high:g}")
    if bounds.log and bounds.low <= 0:
        raise UserError(f"{key}: a log range must start above 0, got low={bounds.low:g}")
    return Range(**bounds.model_dump())
