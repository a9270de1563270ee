"""Which group is safest: the one whose worst trial is best. To diverge is worse than any score."""

from typing import NamedTuple

from scipy import stats

from ratinglab.analysis.paired import ALPHA
from ratinglab.analysis.panels import Panel
from ratinglab.analysis.trials import Metric


class Safety(NamedTuple):
    """The two safest groups, and whether their gap is within the noise between folds.

    `within_noise` is None where a single scored part gives no measure of the noise.
    """

    safest: str
    next: str
    within_noise: bool | None


def safety_of(panel: Panel, metric: Metric) -> Safety | None:
    """None unless two groups were each tried more than once: one trial shows no risk."""
    tried = panel.groups["finished"] + panel.groups["diverged"]
    groups = panel.groups.assign(risk=panel.groups["diverged"] / tried)[tried > 1]
    if len(groups) < 2 or not groups["finished"].any():
        return None
    ranked = groups.sort_values(["risk", "max"], kind="stable")
    first, second = ranked.index[:2]
    if ranked["risk"][first] < ranked["risk"][second]:
        return Safety(first, second, False)
    worst = (panel.members(group).finished.runs[metric].idxmax() for group in (first, second))
    ours, theirs = (panel.trials.folds.loc[[trial], metric].to_numpy() for trial in worst)
    gaps = theirs - ours
    if len(gaps) == 1:
        return Safety(first, second, None if gaps[0] else True)
    noise = stats.t.ppf(1 - ALPHA / 2, len(gaps) - 1) * gaps.std(ddof=1) / len(gaps) ** 0.5
    return Safety(first, second, bool(gaps.mean() <= noise))
