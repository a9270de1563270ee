"""The findings that rest on tests: which group is better, and what confounds that."""

from ratinglab.analysis.cohorts import Cohort
from ratinglab.analysis.contrasts import Contrast
from ratinglab.analysis.paired import ALPHA
from ratinglab.analysis.panels import Panel
from ratinglab.report import words
from ratinglab.report.blocks import Finding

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
    return f"{', '.join(panel.fixed.values())}: " if len(cohort.panels) > 1 else ""


def verdict(cohort: Cohort) -> Finding | None:
    panels = [panel for panel in cohort.panels if panel.against_best]
    if not panels:
        return None
    contrasts = [contrast for panel in panels for contrast in panel.against_best.values()]
    points = [prefix(cohort, panel) + _sentence(cohort, panel) for panel in panels]
    if any(contrast.unit == "user" for contrast in contrasts):
        points.append("A test over users speaks of these fitted models, not of other seeds.")
    return Finding(f"Best {cohort.by}", _answer(panels, contrasts), points)


def _answer(panels: list[Panel], contrasts: list[Contrast]) -> str:
    verdicts = {contrast.verdict for contrast in contrasts}
    leaders = {panel.best for panel in panels}
    if verdicts == {"identical"}:
        return "No difference"
    if verdicts <= {"identical", "too few pairs"}:
        return "Too few pairs to tell"
    if "worse" not in verdicts or "better" in verdicts:
        return "No clear winner"
    if len(leaders) > 1:
        return f"It depends on the {words.listed(panels[0].fixed)}"
    answer = f"{leaders.pop()}{'' if verdicts == {'worse'} else ', not clearly against all'}"
    return answer + (", as swept (confounded)" if any(c.confounds for c in contrasts) else "")


def _sentence(cohort: Cohort, panel: Panel) -> str:
    alike: dict[tuple[str, str], list[Contrast]] = {}
    for contrast in panel.against_best.values():
        alike.setdefault((contrast.verdict, words.pairs(contrast)), []).append(contrast)
    clauses = []
    for (outcome, pairs), found in alike.items():
        names = words.listed(f"{c.group} ({words.signed(c.difference.value)})" for c in found)
        p_values = [contrast.p_holm for contrast in found]
        sign, p = ("≤", max(p_values)) if max(p_values) < ALPHA else ("≥", min(p_values))
        evidence = f"Holm p {sign if len(set(p_values)) > 1 else '='} {words.p_value(p)}"
        evidence = evidence.replace("= <", "< ")
        if outcome == "too few pairs":
            evidence = f"too few pairs to reach {ALPHA}"
        clauses.append(f"{names} {VERDICTS[outcome][len(found) > 1]} on {pairs} ({evidence})")
    return f"Against {panel.best}'s {cohort.metric.upper()}, {'; '.join(clauses)}."


def confounded(cohort: Cohort) -> Finding | None:
    panels = [panel for panel in cohort.panels if panel.contrasts]
    if not panels:
        return None
    keys = dict.fromkeys(
        confound.key for panel in panels for c in panel.contrasts for confound in c.confounds
    )
    if not keys:
        point = f"Paired trials differ in {cohort.by} and in no other recorded setting."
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
        points.append(f"Even those trials differ in {words.listed(remaining)}.")
    if not points:
        points.append(
            "No trials allow a like-for-like comparison with the best, so a difference may be due "
            f"to any of these. To find out, give every {cohort.by} the same values and sweep again."
        )
    answer = f"{cohort.by} is confounded with {words.listed(keys)}"
    return Finding("Confounds", answer, points, warning=True)


def _change(swept: Contrast, fair: Contrast) -> str:
    before, after = swept.difference.value, fair.difference.value
    if before * after < 0:
        change = "changes sign"
    else:
        change = f"is {after / before:.0%} of it" if before else "appears"
    return (
        f"As swept, {swept.group} minus {swept.against} is {words.signed(before)}. Like for like, "
        f"with {words.agreement(fair) or 'fewer confounds'}, the gap {change}: "
        f"{words.signed(after)} on {words.pairs(fair)} (Holm p {words.p_value(fair.p_holm)})."
    )
