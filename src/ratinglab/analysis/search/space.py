"""The values that a search may give each setting, and how Optuna sees them."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ratinglab.settings import Settings

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution

Value = bool | int | float | str | None
Point = dict[str, Value]


def is_number(value: object) -> bool:
    return type(value) in (int, float)


def typed(value: object) -> str:
    """A value as it is written on the command line."""
    if isinstance(value, list):
        return f"[{','.join(map(typed, value))}]"
    return "null" if value is None else str(value).lower() if type(value) is bool else str(value)


class Range(Settings):
    """Any number from `low` to `high`, or with `whole` any whole number."""

    low: float
    high: float
    log: bool = False
    whole: bool = False

    @property
    def samples(self) -> list[Value]:
        """The values to check before searching."""
        return [self.value(self.low), self.value(self.high)]

    def holds(self, value: Any) -> bool:
        return is_number(value) and bool(self.low <= value <= self.high)

    def ends_at(self, value: Value) -> bool:
        """Whether the space stops at `value` where it could have gone on. Nothing is below 0."""
        return bool(value) and value in (self.low, self.high)

    def distribution(self) -> "BaseDistribution":
        from optuna.distributions import FloatDistribution, IntDistribution

        if self.whole:
            return IntDistribution(int(self.low), int(self.high), self.log)
        return FloatDistribution(self.low, self.high, self.log)

    def value(self, coordinate: Any) -> Value:
        """The setting at Optuna's coordinate, with no more digits than are worth typing."""
        if self.whole:
            return round(float(coordinate))
        digits = 3 + max(int(math.log10(max(-self.low, self.high) / (self.high - self.low))), 0)
        return min(max(float(f"{coordinate:.{digits}g}"), self.low), self.high)

    def coordinate(self, value: Value) -> Any:
        return value

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}{' (log)' * self.log}"


class Choice(Settings):
    """One of `values`. Numbers are in order, so that a result also speaks for its neighbours."""

    values: tuple[Value, ...]

    @classmethod
    def of(cls, values: list[Any]) -> "Choice":
        distinct = list(dict.fromkeys(values))
        return cls(values=tuple(sorted(distinct) if all(map(is_number, values)) else distinct))

    @property
    def samples(self) -> list[Value]:
        return list(self.values)

    def holds(self, value: Any) -> bool:
        return value in self.values

    def ends_at(self, value: Value) -> bool:
        """As for a range. Of two numbers either is an end, which says nothing."""
        ladder = len(self.values) > 2 and all(map(is_number, self.values))
        return ladder and bool(value) and value in (self.values[0], self.values[-1])

    def distribution(self) -> "BaseDistribution":
        from optuna.distributions import CategoricalDistribution, IntDistribution

        if all(map(is_number, self.values)):
            return IntDistribution(0, len(self.values) - 1)
        return CategoricalDistribution(range(len(self.values)))

    def value(self, coordinate: Any) -> Value:
        return self.values[int(coordinate)]

    def coordinate(self, value: Value) -> Any:
        return self.values.index(value)

    def __str__(self) -> str:
        return ", ".join(map(typed, self.values))


Space = Mapping[str, Range | Choice]


def distributions(space: Space) -> "dict[str, BaseDistribution]":
    return {key: dimension.distribution() for key, dimension in space.items()}


def coordinates(space: Space, point: Point) -> dict[str, Any]:
    return {key: dimension.coordinate(point[key]) for key, dimension in space.items()}
