"""The small print under the tables: what was paired, and what the numbers cannot show."""

from ratinglab.analysis.cohorts import Cohort
from ratinglab.analysis.contrasts import Contrast
from ratinglab.analysis.paired import ALPHA, ENOUGH_PAIRS
from ratinglab.analysis.panels import Panel
from ratinglab.analysis.trials import UNFINISHED
from ratinglab.report import words

UNITS = {
    "setting": "The settings of a grid are not independent samples of anything wider, so p speaks "
    "of this grid alone.",
    "seed": "This speaks of other seeds, on these settings and this split.",
    "user": f"This speaks of these fitted models, not of other seeds: for that, {words.MORE_SEEDS}."
    " Every user weighs the same, so a difference need not equal that of the means.",
    "fold": "No errors by user were stored. Folds share training rows, so are not independent.",
}


def on_scores(cohort: Cohort, panels: list[Panel]) -> list[str]:
    contrasts = [contrast for panel in panels for contrast in panel.against_best.values()]
    notes = []
    if panels[0].over == "folds":
        folds = max(panel.groups["n"].max() for panel in panels)
        notes.append(
            "With one trial a group, the variance is over folds: it shows the noise of the split, "
            "not how much the score depends on other settings."
            if folds > 1
            else "One trial a group, scored on one part, has no variance."
        )
        if 1 < folds < ENOUGH_PAIRS and all(contrast.unit != "fold" for contrast in contrasts):
            notes[-1] += f" A test on {folds} pairs of folds cannot reach {ALPHA}."
    if contrasts:
        notes.append(
            "p is a two-sided paired Wilcoxon test against the best. Holm's correction covers all "
            "pairs of groups, since the best was picked after seeing the data"
            + (", within each part of the table." if len(panels) > 1 else ".")
        )
    for unit, caveat in UNITS.items():
        if sizes := sorted({c.pairs for c in contrasts if c.unit == unit}):
            number = f"{sizes[0]:,} to " * (len(sizes) > 1) + words.count(sizes[-1], "pair")
            notes.append(f"Paired by {unit}: {number}. {caveat}")
    notes += _too_few(contrasts) + _uneven(contrasts)
    if any(panel.groups[outcome].any() for panel in panels for outcome in UNFINISHED):
        notes.append(
            "Diverged, failed and missing trials have no score and are left out of every figure "
            "here. A group that diverged is worse and less steady than its row suggests."
        )
    if keys := dict.fromkeys(confound.key for c in contrasts for confound in c.confounds):
        notes.append(
            f"Confounded: the paired trials differ in {words.confounds(keys)} as well as in "
            f"{cohort.by}, and p cannot tell these apart."
        )
    return notes


def on_estimates(contrasts: list[Contrast]) -> list[str]:
    notes = [
        "Intervals are 95% each and uncorrected, so one can exclude 0 where Holm's p does not."
    ]
    if any(contrast.pairs < ENOUGH_PAIRS for contrast in contrasts):
        notes.append(f"Fewer than {ENOUGH_PAIRS} pairs give no interval.")
    if any(contrast.unit in ("user", "fold") for contrast in contrasts):
        notes.append("A variance ratio needs several settings or seeds on each side.")
    if any(contrast.confounds for contrast in contrasts):
        notes.append("† Confounded: see the next table.")
    return [" ".join(notes)]


def on_like_for_like(contrasts: list[Contrast]) -> list[str]:
    shared = dict.fromkeys(filter(None, map(words.agreement, contrasts)))
    notes = [f"Only trials with {text}; this says nothing of the others." for text in shared]
    if keys := dict.fromkeys(confound.key for c in contrasts for confound in c.confounds):
        notes.append(f"† Still confounded with {words.confounds(keys)}, on which no trials agree.")
    if any(contrast.unit == "user" for contrast in contrasts):
        notes.append(f"Paired by user. {UNITS['user']}")
    return notes + _too_few(contrasts)


def _too_few(contrasts: list[Contrast]) -> list[str]:
    notes = []
    for contrast in (c for c in contrasts if c.verdict == "too few pairs"):
        untied, smallest = contrast.test.differing, contrast.test.smallest_p
        pairs = words.count(untied, "pair" if untied == contrast.pairs else "untied pair")
        limit = words.p_value(smallest)
        if smallest < ALPHA:
            limit += f", or {words.p_value(smallest * contrast.factor)} after Holm's correction"
        notes.append(
            f"{pairs} cannot reach {ALPHA}: the smallest possible p is {limit}. "
            "That is no evidence that the groups are alike."
        )
    return list(dict.fromkeys(notes))


def _uneven(contrasts: list[Contrast]) -> list[str]:
    notes = []
    if keys := dict.fromkeys(key for contrast in contrasts for key in contrast.averaged):
        notes.append(f"Each pair averages over {words.listed(keys)}, which cannot be matched.")
    if picked := dict.fromkeys(f"{c.group} against {c.against}" for c in contrasts if c.picked):
        notes.append(
            f"For want of shared settings, {words.listed(picked)} tests only the best trial of "
            "each side, picked by validation score where there is one."
        )
    if any(contrast.unpaired and not contrast.picked for contrast in contrasts):
        notes.append(
            "Some trials have no partner, so the groups' means cover different settings. The tests "
            "and the choice of the best use paired trials only."
        )
    return notes
