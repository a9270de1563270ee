"""The findings that rest on tests: which group is better, and what confounds that."""

import math
from dataclasses import replace

from ratinglab.analysis.cohorts import Cohort
from ratinglab.analysis.contrasts import Contrast
from ratinglab.analysis.paired import ALPHA
from ratinglab.analysis.panels import Panel
from ratinglab.report import words
from ratinglab.report.blocks import Finding

TOO_FEW = "Too few pairs to tell"
VERDICTS = {  # singular, plural
    "worse": ("is worse", "are worse"),
    "better": ("is better", "are better"),
    "mixed": (
        "differs, but most pairs go against the mean",
        "differ, but most pairs go against the mean",
    ),
    "identical": ("shows no difference at all", "show no difference at all"),
    "unclear": ("is not clearly different", "are not clearly different"),
    "too few pairs": ("cannot be judged", "cannot be judged"),
}


def prefix(cohort: Cohort, panel: Panel) -> str:
    """What starts a sentence about one of several panels."""
    return f"{words.place(cohort, panel)}: " if len(cohort.panels) > 1 else ""


def verdict(cohort: Cohort) -> Finding | None:
    panels = [panel for panel in cohort.panels if panel.against_best]
    if not panels:
        return None
    contrasts = [contrast for panel in panels for contrast in panel.against_best.values()]
    points = [prefix(cohort, panel) + _sentence(cohort, panel) for panel in panels]
    answer = _answer(panels, contrasts)
    if undecided := [c for c in contrasts if c.verdict == "too few pairs"]:
        needed = math.floor(math.log2(2 * max(c.factor for c in undecided) / ALPHA)) + 1
        points.append(f"A verdict takes at least {needed} settings or seeds.")
        by_user = [replace(panel, contrasts=panel.over_users) for panel in panels]
        by_user = [panel for panel in by_user if panel.against_best]
        points += [f"{prefix(cohort, p)}Over users instead, {_clauses(p)}." for p in by_user]
        seconds = [contrast for panel in by_user for contrast in panel.against_best.values()]
        if answer == TOO_FEW and len(by_user) == len(panels):
            answer += f". Over users: {_answer(by_user, seconds)}"
        contrasts += seconds
    if any(contrast.unit == "user" for contrast in contrasts):
        points.append("A test over users speaks of these fitted models, not of other seeds.")
    points += filter(None, [_more_rows(cohort)])
    if any(panel.groups["diverged"].any() for panel in panels):
        points.append("Only settings at which both sides finished are compared; others diverged.")
    return Finding(f"Best {cohort.by}", answer, points)


def _more_rows(cohort: Cohort) -> str | None:
    finished = cohort.trials.finished
    solved = finished.where(finished.runs["val_mae"].isna())
    if cohort.by != "model" or not 0 < len(solved) < len(finished):
        return None
    return words.more_rows(solved.values("model"))


def _answer(panels: list[Panel], contrasts: list[Contrast]) -> str:
    verdicts = {contrast.verdict for contrast in contrasts}
    if verdicts == {"identical"}:
        return "No difference"
    if verdicts <= {"identical", "too few pairs"}:
        return TOO_FEW
    if "worse" not in verdicts or "better" in verdicts:
        return "No clear winner"
    # A group is in the running wherever it is the best, or not clearly worse than the best.
    running = [
        {panel.best, *(c.group for c in panel.against_best.values() if c.verdict != "worse")}
        for panel in panels
    ]
    leaders = set.intersection(*running)
    if not leaders:
        return f"It depends on the {words.listed(words.dividing(panels))}"
    answer = " or ".join(name for name in panels[0].groups.index if name in leaders)
    if any(contrast.unit in ("user", "fold") for contrast in contrasts):
        answer += " as fitted here"
    return answer + (", but confounded" if any(c.confounds for c in contrasts) else "")


def _clauses(panel: Panel) -> str:
    alike: dict[tuple[str, str], list[Contrast]] = {}
    for contrast in panel.against_best.values():
        alike.setdefault((contrast.verdict, words.pairs(contrast)), []).append(contrast)
    clauses = []
    for (outcome, pairs), found in alike.items():
        names = words.listed(f"{c.group} ({words.signed(c.difference.value)})" for c in found)
        phrase = VERDICTS[outcome][len(found) > 1]
        clauses.append(f"{names} {phrase} over {pairs} ({_evidence(found)})")
    return "; ".join(clauses)


def _sentence(cohort: Cohort, panel: Panel) -> str:
    if any(contrast.picked for contrast in panel.against_best.values()):
        lead = f"{panel.best} leads, by best trial where no settings are shared"
        return f"{lead}; {_clauses(panel)}."
    mean = words.score(panel.groups["mean"][str(panel.best)])
    return f"{panel.best} has a mean {cohort.metric.upper()} of {mean}; {_clauses(panel)}."


def confounded(cohort: Cohort) -> Finding | None:
    panels = [panel for panel in cohort.panels if panel.contrasts]
    if not panels:
        return None
    keys = dict.fromkeys(
        confound.key for panel in panels for c in panel.contrasts for confound in c.confounds
    )
    if not keys:
        point = f"Paired trials differ in {cohort.by} and in no other setting that they share."
        return Finding("Confounds", "None found", [point])
    points = []
    remaining: dict[str, None] = {}
    for panel in panels:
        affected = [c for c in panel.against_best.values() if c.confounds]
        checked = [(c, fair) for c in affected if (fair := panel.fairer(c))]
        if checked:
            swept, fair = max(checked, key=lambda both: abs(both[0].difference.value))
            points.append(prefix(cohort, panel) + _change(swept, fair))
            remaining |= {confound.key: None for confound in fair.confounds}
    if remaining:
        points.append(f"Even those trials differ in {words.confounds(remaining)}.")
    if not any(c.confounds for panel in panels for c in panel.against_best.values()):
        points.append("No comparison with the best is affected, only those among the others.")
    elif not points:
        points.append(
            "No trials allow a like-for-like comparison with the best, so a difference may be due "
            f"to any of these. To find out, give every {cohort.by} the same values and sweep again."
        )
    answer = f"{cohort.by} is confounded with {words.confounds(keys)}"
    return Finding("Confounds", answer, points, warning=True)


def _change(swept: Contrast, fair: Contrast) -> str:
    before, after = (words.signed(contrast.difference.value) for contrast in (swept, fair))
    return (
        f"{swept.group} minus {swept.against} is {before} as swept, and {after} like for like, "
        f"over {words.pairs(fair)} with {words.agreement(fair) or 'fewer confounds'} "
        f"({_evidence([fair])})."
    )


def _evidence(alike: list[Contrast]) -> str:
    """The weakest p-value behind a verdict that several contrasts share."""
    if alike[0].verdict == "too few pairs":
        return f"too few pairs to reach p < {ALPHA}"
    p_values = {words.p_value(contrast.p_holm): contrast.p_holm for contrast in alike}
    significant = alike[0].p_holm < ALPHA
    shown = (max if significant else min)(p_values, key=p_values.__getitem__)
    sign = "=" if len(p_values) == 1 else "≤" if significant else "≥"
    return f"Holm p {sign} {shown}".replace("= <", "< ")
