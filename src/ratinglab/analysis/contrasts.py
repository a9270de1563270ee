"""One group against another: the unit of pairing, the test, the estimates and the confounds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd

from ratinglab.analysis.design import SEED
from ratinglab.analysis.paired import (
    ALPHA,
    ENOUGH_PAIRS,
    Estimate,
    Floats,
    SignedRank,
    mean_difference,
    signed_rank,
    variance_ratio,
)
from ratinglab.analysis.pairing import Confound, Matcher, Pair
from ratinglab.analysis.trials import Metric, Trials, best_trial

Unit = Literal["setting", "seed", "user", "fold"]
Verdict = Literal["worse", "better", "mixed", "identical", "too few pairs", "unclear"]


@dataclass(frozen=True)
class Contrast:
    """`group` minus `against`: a positive difference means that `group` has the larger error."""

    group: str
    against: str
    unit: Unit
    pairs: int
    difference: Estimate
    test: SignedRank
    variance_ratio: Estimate
    confounds: tuple[Confound, ...]
    matches: int  # pairs of settings, of which `Confound.pairs` is a part
    averaged: tuple[str, ...]  # settings averaged within a pair
    unpaired: int  # finished trials of the two groups that took no part
    picked: bool  # each side is its group's best trial, for want of shared settings
    agreement: dict[str, tuple[str, ...]] = field(default_factory=dict)  # if like for like
    p_holm: float = np.nan
    factor: int = 1  # what Holm's method multiplies the smallest p that it does not reject by

    @property
    def verdict(self) -> Verdict:
        """How `group` compares. "mixed" is a significant test that the mean contradicts."""
        if not self.test.differing:
            return "identical"
        if self.p_holm >= ALPHA:
            return "too few pairs" if self.test.smallest_p * self.factor >= ALPHA else "unclear"
        if self.test.effect * self.difference.value <= 0:
            return "mixed"
        return "worse" if self.difference.value > 0 else "better"


class Contraster:
    """Compares the groups of one table, given as group -> finished trials."""

    def __init__(
        self, trials: Trials, groups: dict[str, list[str]], matcher: Matcher, metric: Metric
    ) -> None:
        self._trials, self._groups, self._matcher, self._metric = trials, groups, matcher, metric
        self._score = trials.runs[metric].to_dict()
        self._seed = trials.setting(SEED).to_dict()
        self._user_scores = cache(self._read_user_scores)

    def gap(self, group: str, against: str) -> float:
        """The mean difference between the trials that `as_swept` would pair."""
        sides = Pair(self._groups[group], self._groups[against])
        _, pairs = self._pairs(sides, self._matcher.as_swept(*sides))
        return float(self._differences(pairs).mean())

    def as_swept(self, group: str, against: str) -> Contrast:
        sides = self._groups[group], self._groups[against]
        return self._contrast(group, against, self._matcher.as_swept(*sides))

    def like_for_like(self, swept: Contrast) -> Contrast | None:
        """The same contrast with fewer confounds, if any trials allow it."""
        if not swept.confounds:
            return None
        pairs = self._matcher.like_for_like(self._groups[swept.group], self._groups[swept.against])
        before = [confound.key for confound in swept.confounds]
        after = {confound.key for confound in self._matcher.confounds(pairs)}
        if not pairs or not after < set(before):
            return None
        removed = [key for key in before if key not in after]
        return self._contrast(swept.group, swept.against, pairs, removed)

    def over_users(self, swept: Contrast) -> Contrast | None:
        """The same pairs, averaged for each user. None if errors by user were not stored."""
        sides = Pair(self._groups[swept.group], self._groups[swept.against])
        _, pairs = self._pairs(sides, self._matcher.as_swept(*sides))
        if (differences := self._by_user(pairs)) is None:
            return None
        estimate, test = mean_difference(differences), signed_rank(differences)
        return replace(swept, unit="user", pairs=len(differences), difference=estimate, test=test)

    def _contrast(
        self, group: str, against: str, matches: list[Pair], removed: Sequence[str] = ()
    ) -> Contrast:
        sides = Pair(self._groups[group], self._groups[against])
        unit, pairs = self._pairs(sides, matches)
        picked = False
        if unit == "user":
            picked = any(len(side) > 1 for side in (matches or [sides])[0])
            matches = pairs
            unit, differences = self._within(pairs[0].left[0], pairs[0].right[0])
        else:
            differences = self._differences(pairs)
        return Contrast(
            group=group,
            against=against,
            unit=unit,
            pairs=len(differences),
            difference=mean_difference(differences),
            test=signed_rank(differences),
            variance_ratio=variance_ratio(
                [self._scores(pair.left) for pair in pairs],
                [self._scores(pair.right) for pair in pairs],
            ),
            confounds=self._matcher.confounds(matches),
            matches=len(matches),
            averaged=self._matcher.averaged(matches),
            unpaired=sum(map(len, sides)) - sum(len(side) for pair in pairs for side in pair),
            picked=picked,
            agreement=self._matcher.agreement(matches, removed),
        )

    def _pairs(self, sides: Pair, matches: list[Pair]) -> tuple[Unit, list[Pair]]:
        """Settings are the unit, unless they are too few and seeds are more.

        Seeds of one setting are not further evidence about settings, so they are never counted
        as pairs beside them. With neither, the best trial of each side is paired by user.
        """
        by_seed = self._by_seed(matches)
        if len(matches) < ENOUGH_PAIRS and len(by_seed) > len(matches):
            return "seed", by_seed
        if len(matches) > 1:
            return "setting", matches
        runs = self._trials.runs
        left, right = (best_trial(runs.loc[side], self._metric) for side in (matches or [sides])[0])
        return "user", [Pair([left], [right])]

    def _by_seed(self, matches: list[Pair]) -> list[Pair]:
        """A pair for each seed that both sides of every match were trained with."""
        seeds = [{self._seed[trial] for trial in side} for pair in matches for side in pair]
        common = sorted(set.intersection(*seeds)) if seeds else []
        pairs = {seed: Pair([], []) for seed in common}
        for match in matches:
            for position, side in enumerate(match):
                for trial in side:
                    if self._seed[trial] in pairs:
                        pairs[self._seed[trial]][position].append(trial)
        return list(pairs.values())

    def _within(self, left: str, right: str) -> tuple[Unit, Floats]:
        """Differences between two trials by user, or by fold if their errors were not stored."""
        if (differences := self._by_user([Pair([left], [right])])) is not None:
            return "user", differences
        ours, theirs = (
            self._trials.folds.loc[[trial]].set_index("fold")[self._metric]
            for trial in (left, right)
        )
        return "fold", np.asarray((ours - theirs).dropna(), float)

    def _by_user(self, pairs: list[Pair]) -> Floats | None:
        """Each user's difference, as a mean over `pairs`."""
        terms = []
        for pair in pairs:
            for sign, side in zip((1, -1), pair, strict=True):
                for trial in side:
                    if (scores := self._user_scores(trial)) is None:
                        return None
                    terms.append(scores * (sign / len(side) / len(pairs)))
        return np.asarray(pd.concat(terms, axis=1).dropna().sum(axis=1), float)

    def _read_user_scores(self, trial: str) -> "pd.Series[float] | None":
        errors = self._trials.details.user_errors(str(self._trials.runs.at[trial, "run_id"]))
        if errors is None:
            return None
        errors = errors.set_index("id")
        return errors["mae"] if self._metric == "mae" else errors["mse"] ** 0.5

    def _scores(self, trials: list[str]) -> Floats:
        return np.array([self._score[trial] for trial in trials])

    def _differences(self, pairs: list[Pair]) -> Floats:
        return np.array([self._scores(a).mean() - self._scores(b).mean() for a, b in pairs])
