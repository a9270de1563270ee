"""One table of the paper: the groups of one model, described and tested against each other."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from ratinglab.analysis.contrasts import Contrast, Contraster
from ratinglab.analysis.design import LEVEL, Design, parents
from ratinglab.analysis.paired import ALPHA, holm
from ratinglab.analysis.pairing import Matcher
from ratinglab.analysis.trials import FINISHED, UNFINISHED, Metric, Trials, value_order
from ratinglab.errors import UserError

MAX_GROUPS = 20  # every pair of groups is tested
MOST_READ = 200  # trials whose errors by user are fetched for one table


@dataclass(frozen=True)
class Panel:
    """The trials that share the settings in `fixed`, in a group for each value of `by`.

    `groups` is indexed by that value ("" where the setting does not apply) and holds `n`, `min`,
    `max`, `mean`, `variance` and a count of each outcome. The statistics are `over` the
    fold-averaged scores of trials, or over folds where no group has two finished trials.
    `contrasts` holds every pair of groups, each set against the better of the two. Where
    some have too few pairs to be judged, `over_users` holds them all again, paired by user.
    """

    fixed: dict[str, str]
    by: str
    trials: Trials
    over: Literal["trials", "folds"]
    groups: pd.DataFrame
    best: str | None
    contrasts: tuple[Contrast, ...]
    like_for_like: tuple[Contrast, ...]
    over_users: tuple[Contrast, ...]

    @property
    def against_best(self) -> dict[str, Contrast]:
        found = {c.group: c for c in self.contrasts if c.against == self.best}
        return {group: found[group] for group in self.groups.index if group in found}

    def fairer(self, contrast: Contrast) -> Contrast | None:
        """The like-for-like form of a contrast, if there is one."""
        sides = contrast.group, contrast.against
        return next((c for c in self.like_for_like if (c.group, c.against) == sides), None)

    def members(self, group: str) -> Trials:
        return self.trials.where(self.trials.setting(self.by) == group)


def panels_of(
    trials: Trials, by: str, within: str | None, design: Design, metric: Metric
) -> tuple[Panel, ...]:
    """A panel for each model and each value of `within`.

    The parents of `by` and `within` divide the trials too: a rate is judged for one optimizer.
    """
    asked = [within] if within else []
    implied = [parent for key in (by, *asked) for parent in parents(key) if parent != LEVEL]
    keys = [key for key in dict.fromkeys(["model", *implied, *asked]) if key != by]
    columns = trials.settings[[key for key in keys if key in trials.settings]]
    distinct = sorted(set(map(tuple, columns.to_numpy())), key=lambda v: [*map(value_order, v)])
    return tuple(
        _panel(
            trials.where((columns == list(values)).all(axis="columns")),
            {key: value for key, value in zip(columns.columns, values, strict=True) if value},
            by,
            design,
            metric,
        )
        for values in distinct
    )


def _panel(trials: Trials, fixed: dict[str, str], by: str, design: Design, metric: Metric) -> Panel:
    names = sorted(set(trials.setting(by)), key=value_order)
    if len(names) > MAX_GROUPS:
        raise UserError(
            f"by={by} has {len(names)} values, and at most {MAX_GROUPS} groups can be compared; "
            "choose another by="
        )
    finished = trials.finished
    group_of = finished.setting(by)
    members = {name: list(group_of.index[group_of == name]) for name in names}
    members = {name: found for name, found in members.items() if found}
    single = len(finished) == len(members)
    scores = (finished.folds if single else finished.runs)[metric]
    groups = pd.DataFrame(
        scores.groupby(group_of.loc[scores.index].to_numpy())
        .agg(n="size", min="min", max="max", mean="mean", variance="var")
        .reindex(names)
    )
    groups["n"] = groups["n"].fillna(0).astype(int)
    for outcome in (FINISHED, *UNFINISHED):
        counts = trials.setting(by)[trials.runs["outcome"] == outcome].value_counts()
        groups[outcome] = counts.reindex(names, fill_value=0)

    contraster = Contraster(finished, members, Matcher(finished, by, design), metric)
    ranked = _ranked([name for name in members if name] or list(members), contraster)
    swept = [contraster.as_swept(worse, better) for better, worse in combinations(ranked, 2)]
    fairer = [contraster.like_for_like(contrast) for contrast in swept]
    # The like-for-like tests answer the same questions, so they form a family of the same size.
    family = _corrected([fair or plain for fair, plain in zip(fairer, swept, strict=True)])
    contrasts = _corrected(swept)
    few = len(finished) <= MOST_READ and any(c.verdict == "too few pairs" for c in contrasts)
    over_users = [contraster.over_users(contrast) for contrast in swept if few]
    return Panel(
        fixed=fixed,
        by=by,
        trials=trials,
        over="folds" if single and members else "trials",
        groups=groups,
        best=ranked[0] if ranked else None,
        contrasts=contrasts,
        like_for_like=tuple(c for c, fair in zip(family, fairer, strict=True) if fair),
        over_users=_corrected([contrast for contrast in over_users if contrast]),
    )


def _ranked(names: list[str], contraster: Contraster) -> list[str]:
    """Groups from best to worst, by their differences on shared settings.

    On a complete grid this is the order of the means. On an incomplete one, a group gains
    nothing by lacking, or diverging at, the hard settings.
    """
    totals = dict.fromkeys(names, 0.0)
    for first, second in combinations(names, 2):
        gap = contraster.gap(first, second)
        totals[first] += gap
        totals[second] -= gap
    return sorted(names, key=lambda name: float(np.round(totals[name], 12)))


def _corrected(contrasts: list[Contrast]) -> tuple[Contrast, ...]:
    """Holm's correction over all pairs, since the best is picked after seeing the data."""
    corrected = holm([contrast.test.p_value for contrast in contrasts])
    return tuple(
        replace(contrast, p_holm=float(p), factor=int((corrected >= ALPHA).sum()))
        for contrast, p in zip(contrasts, corrected, strict=True)
    )
