"""Which trials of two groups answer each other. Trials are paired by settings, never by order."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import pandas as pd

from ratinglab.analysis.design import KIND, LEVEL, RATE, Design, comparable_keys, effective
from ratinglab.analysis.trials import Trials, value_order

# Groups that share no value of a setting and have more than this many were searched, not swept.
MOST_AVERAGED = 20

Rows = Mapping[str, Mapping[str, str]]  # trial -> key -> value


class Pair(NamedTuple):
    """The trials on each side of one pair: several where seeds or settings are averaged."""

    left: list[str]
    right: list[str]


@dataclass(frozen=True)
class Confound:
    """A setting besides the compared one that differs within `pairs` of the pairs."""

    key: str
    left: tuple[str, ...]
    right: tuple[str, ...]
    pairs: int


class Matcher:
    """Pairs the finished trials of groups that differ in the setting `by`."""

    def __init__(self, trials: Trials, by: str, design: Design) -> None:
        # The dropout level and the rate are two ways to state one thing.
        compared = {LEVEL, RATE} if by in (LEVEL, RATE) else {by}
        keys = [key for key in comparable_keys(trials) if key not in compared]
        acting = effective(trials)
        self._keys = [key for key in keys if trials.settings[key].nunique() > 1]
        self._acting_keys = sorted(
            (key for key in self._keys if key in acting), key=lambda key: key != RATE
        )
        self._stated: Rows = dict(zip(acting.index, _records(trials.settings), strict=True))
        self._acting: Rows = dict(zip(acting.index, _records(acting), strict=True))
        self._chosen = {
            str(trial): chosen | design.unannounced
            for trial, chosen in trials.runs["chosen"].items()
        }

    def as_swept(self, left: Sequence[str], right: Sequence[str]) -> list[Pair]:
        """Pair trials that agree on every setting that was chosen for either of them.

        Defaults may differ within a pair: those are the confounds. A setting of which the two
        groups share no value, such as the learning rates of SGD and Adam, cannot be matched, so
        a pair holds all its values.
        """
        keys = _shared(self._stated, self._keys, left, right)
        if self._searched(set(self._keys) - set(keys), left, right):
            return []
        sides = [self._by_choices(side, keys) for side in (left, right)]
        pairs: list[Pair] = []
        used: set[str] = set()
        # Where several commands chose different keys, the closest matches are made first.
        for ours, theirs in sorted(product(*sides), key=lambda both: -len(both[0] | both[1])):
            matched = _match(
                self._stated,
                sorted(ours | theirs),
                [trial for trial in sides[0][ours] if trial not in used],
                [trial for trial in sides[1][theirs] if trial not in used],
            )
            used.update(trial for pair in matched for side in pair for trial in side)
            pairs += matched
        return pairs

    def like_for_like(self, left: Sequence[str], right: Sequence[str]) -> list[Pair]:
        """Pair trials that agree on every acting setting on which the groups ever agree."""
        keys = _shared(self._acting, self._acting_keys, left, right)
        if self._searched(set(self._acting_keys) - set(keys), left, right):
            return []
        return _match(self._acting, keys, left, right)

    def confounds(self, pairs: Sequence[Pair]) -> tuple[Confound, ...]:
        """The settings that apply to both sides of a pair and differ between them."""
        found = []
        for key in self._acting_keys:
            sides = [[_values(self._acting, key, side) - {""} for side in pair] for pair in pairs]
            differing = [(a, b) for a, b in sides if a and b and a != b]
            if differing:
                left, right = (
                    tuple(sorted(set[str]().union(*side), key=value_order))
                    for side in zip(*differing, strict=True)
                )
                found.append(Confound(key, left, right, len(differing)))
        return tuple(found)

    def averaged(self, pairs: Sequence[Pair]) -> tuple[str, ...]:
        """The chosen settings that take several values on one side of a pair."""
        several = [side for pair in pairs for side in pair if len(side) > 1]
        return tuple(
            key
            for key in self._keys
            if any(
                len(_values(self._stated, key, side)) > 1
                and any(key in self._chosen[trial] for trial in side)
                for side in several
            )
        )

    def agreement(self, pairs: Sequence[Pair], keys: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """The values that each of `keys` takes in `pairs`, where it acts."""
        trials = [trial for pair in pairs for side in pair for trial in side]
        values = {key: _values(self._acting, key, trials) - {""} for key in keys}
        if KIND in values and not values[KIND]:  # it does not act, because the rate is zero
            values[RATE] = _values(self._acting, RATE, trials) - {""}
        return {key: tuple(sorted(of, key=value_order)) for key, of in values.items() if of}

    def _searched(self, unmatched: set[str], *sides: Sequence[str]) -> bool:
        counts = (len(_values(self._stated, key, side)) for key in unmatched for side in sides)
        return max(counts, default=0) > MOST_AVERAGED

    def _by_choices(self, side: Sequence[str], keys: list[str]) -> dict[frozenset[str], list[str]]:
        """Trials by which of `keys` were chosen for them, or for another seed of theirs."""
        found = defaultdict(list)
        for seeds in _index(self._stated, self._keys, side).values():
            chosen = frozenset(key for trial in seeds for key in self._chosen[trial])
            found[chosen.intersection(keys)].extend(seeds)
        return found


def _records(frame: pd.DataFrame) -> list[dict[str, str]]:
    keys = list(frame.columns)
    return [dict(zip(keys, row, strict=True)) for row in frame.to_numpy()]


def _values(rows: Rows, key: str, trials: Iterable[str]) -> set[str]:
    return {rows[trial][key] for trial in trials}


def _shared(rows: Rows, keys: list[str], left: Sequence[str], right: Sequence[str]) -> list[str]:
    return [key for key in keys if _values(rows, key, left) & _values(rows, key, right)]


def _index(rows: Rows, keys: list[str], trials: Iterable[str]) -> dict[tuple[str, ...], list[str]]:
    found = defaultdict(list)
    for trial in trials:
        found[tuple(rows[trial][key] for key in keys)].append(trial)
    return found


def _match(rows: Rows, keys: list[str], left: Sequence[str], right: Sequence[str]) -> list[Pair]:
    ours, theirs = _index(rows, keys, left), _index(rows, keys, right)
    return [Pair(ours[values], theirs[values]) for values in ours if values in theirs]
