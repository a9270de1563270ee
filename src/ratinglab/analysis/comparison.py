"""The whole analysis of an experiment, and its results as data frames."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ratinglab.analysis.cohorts import DIGESTS, Cohort, cohorts_of
from ratinglab.analysis.contrasts import Contrast
from ratinglab.analysis.design import SEED, comparable_keys, separates
from ratinglab.analysis.panels import MAX_GROUPS, Panel
from ratinglab.analysis.search.contest import Contest, contests_of
from ratinglab.analysis.search.frames import finalist_summary, search_frames
from ratinglab.analysis.search.history import History
from ratinglab.analysis.shares import COLUMNS
from ratinglab.analysis.trials import FINISHED, FOLD_SCORES, UNFINISHED, Metric, Trials
from ratinglab.errors import UserError
from ratinglab.settings import unknown

# Settings that have a column of a fixed name in tables of trials.
NAMED = {
    **{key: key for key in ("dataset", "protocol", "model", "activation", "optimizer")},
    "optimizer.lr": "lr",
    "optimizer.momentum": "momentum",
    "dropout": "dropout_level",
    "dropout.rate": "dropout",
}
PLACE = ["dataset", "protocol", "model", "activation"]
CONTRAST = [
    *("p_value", "p_holm", "against", "unit", "pairs", "unpaired", "verdict"),
    *("difference", "difference_low", "difference_high", "effect_size"),
    *("variance_ratio", "variance_ratio_low", "variance_ratio_high", "confounds"),
]


@dataclass(frozen=True)
class Comparison:
    """What `compare_trials` found. Each frame is written as the CSV file of the same name."""

    source: Trials
    metric: Metric
    cohorts: tuple[Cohort, ...]
    contests: tuple[Contest, ...] = ()

    @property
    def trials(self) -> pd.DataFrame:
        """A row for each finished trial and fold."""
        runs = self.source.runs
        rows = self._described().join(self.source.folds, how="inner").join(runs[["name", *DIGESTS]])
        first = ["run_id", *NAMED.values(), "fold", *FOLD_SCORES, "name"]
        return _arranged(rows.reset_index(), first)

    @property
    def unfinished(self) -> pd.DataFrame:
        """A row for each trial that diverged, failed or is missing."""
        runs = self.source.runs
        rows = self._described().join(runs[["outcome", "cause", "name", *DIGESTS]])
        rows = rows[runs["outcome"] != FINISHED].reset_index()
        return _arranged(rows, ["outcome", "cause", "name", "run_id"])

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each group, tested against the best of its table."""
        rows = [
            self._place(cohort, panel, str(group))
            | {str(name): value for name, value in figures.items()}
            | {"over": panel.over, "best": group == panel.best}
            | _contrast(panel.against_best.get(str(group)))
            for cohort, panel in self._panels()
            for group, figures in panel.groups.to_dict("index").items()
        ]
        rows += [row for one in self.contests for row in finalist_summary(one, self.metric)]
        columns = [*PLACE, "n", "min", "max", "mean", "variance", *CONTRAST[:2]]
        columns += ["metric", "by", "group", "within", "over", "best", *CONTRAST[2:]]
        frame = pd.DataFrame(rows, columns=[*columns, FINISHED, *UNFINISHED, *DIGESTS])
        return frame.astype({"pairs": "Int64", "unpaired": "Int64"})

    @property
    def pairs(self) -> pd.DataFrame:
        """A row for every pair of groups in a table: the family that Holm's correction covers."""
        return self._contrasts((c, p, one) for c, p in self._panels() for one in p.contrasts)

    @property
    def like_for_like(self) -> pd.DataFrame:
        """As `pairs`, on the trials that agree on a confound; `confounds` are those that remain."""
        return self._contrasts((c, p, one) for c, p in self._panels() for one in p.like_for_like)

    @property
    def shares(self) -> pd.DataFrame:
        """A row for each source of variance."""
        rows = [
            cohort.identity | {"metric": self.metric} | row
            for cohort in self.cohorts
            for row in cohort.shares.table.to_dict("records")
        ]
        return pd.DataFrame(rows, columns=["dataset", "protocol", "metric", *COLUMNS, *DIGESTS])

    @property
    def searches(self) -> dict[str, pd.DataFrame]:
        """What searches tried and found, by the name of each frame. Empty without a search."""
        return search_frames(self.contests)

    def _panels(self) -> Iterator[tuple[Cohort, Panel]]:
        return ((cohort, panel) for cohort in self.cohorts for panel in cohort.panels)

    def _described(self) -> pd.DataFrame:
        settings = self.source.settings
        keys = [*NAMED, *(key for key in settings if key not in NAMED)]
        named = settings.reindex(columns=keys, fill_value="").rename(columns=NAMED)
        return self.source.runs[["run_id"]].join(named)

    def _place(self, cohort: Cohort, panel: Panel, group: str) -> dict[str, Any]:
        """Where a group belongs. `model` and `activation` are empty unless it has just one."""
        settings = panel.members(group).settings
        shared = {
            key: settings[key].iloc[0] if key in settings and settings[key].nunique() == 1 else ""
            for key in PLACE
        }
        within = " ".join(f"{key}={value}" for key, value in panel.fixed.items())
        position = {"metric": self.metric, "by": panel.by, "group": group, "within": within}
        return shared | cohort.identity | position

    def _contrasts(self, found: Iterable[tuple[Cohort, Panel, Contrast]]) -> pd.DataFrame:
        rows = [self._place(cohort, panel, c.group) | _contrast(c) for cohort, panel, c in found]
        columns = [*PLACE, "metric", "by", "within", "group", *CONTRAST[2:], *CONTRAST[:2]]
        return pd.DataFrame(rows, columns=[*columns, *DIGESTS])


def compare_trials(
    trials: Trials,
    by: str | None = None,
    metric: Metric = "mae",
    searches: Sequence[History] = (),
    within: str | None = None,
) -> Comparison:
    """Compare the values of the setting `by`: by default the activation, where it varies.

    Each value of the setting `within` gets tables of its own. Finalists of `searches` were picked
    for being good, so they join a grid only if `by` is given.
    """
    if by is not None:
        _check_setting(trials, "by", by)
    grid = trials.where(trials.runs["finalist"] == "") if searches and by is None else trials
    if within is not None:
        _check_setting(trials, "within", within)
        if within == by:
            raise UserError(f"within={within}: by= and within= must name different settings")
        if (count := len(grid.values(within))) > MAX_GROUPS:
            raise UserError(
                f"within={within} has {count} values, and at most {MAX_GROUPS} can get a table"
            )
    cohorts = cohorts_of(grid, by, within, metric)
    return Comparison(trials, metric, cohorts, contests_of(searches, trials))


def _check_setting(trials: Trials, option: str, key: str) -> None:
    if separates(key):
        raise UserError(
            f"{option}={key}: scores on other data, splits or protocols are not comparable; "
            f"leave out {option}= and each gets its own tables"
        )
    known = [name for name in (*comparable_keys(trials), SEED) if trials.values(name)]
    if known and key not in known:
        raise unknown(f"setting for {option}=", key, known)


def _contrast(contrast: Contrast | None) -> dict[str, Any]:
    if contrast is None:
        return {"p_value": np.nan, "p_holm": np.nan}
    values = [
        *(contrast.test.p_value, contrast.p_holm, contrast.against),
        *(contrast.unit, contrast.pairs, contrast.unpaired, contrast.verdict),
        *(*contrast.difference, contrast.test.effect, *contrast.variance_ratio),
        " ".join(confound.key for confound in contrast.confounds),
    ]
    return dict(zip(CONTRAST, values, strict=True))


def _arranged(frame: pd.DataFrame, first: list[str]) -> pd.DataFrame:
    return frame[[*first, *(column for column in frame if column not in first)]]
