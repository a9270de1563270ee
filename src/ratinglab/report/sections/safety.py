"""The finding on risk: which group does best when the other settings are chosen badly."""

import math

from ratinglab.analysis.cohorts import Cohort
from ratinglab.analysis.contrasts import Contrast
from ratinglab.analysis.paired import Estimate
from ratinglab.analysis.panels import Panel
from ratinglab.analysis.safety import safety_of
from ratinglab.report import words
from ratinglab.report.blocks import Finding
from ratinglab.report.sections.verdicts import prefix

NOISE = {
    False: "",
    True: ", which is as good within the noise",
    None: "; one scored part cannot tell whether that is noise",
}


def safest(cohort: Cohort) -> Finding | None:
    question = f"Safest {cohort.by}"
    found = [(p, safety) for p in cohort.panels if (safety := safety_of(p, cohort.metric))]
    if not found:
        if not any(panel.contrasts for panel in cohort.panels):
            return None
        reason = f"That takes several trials of each {cohort.by}. Sweep another setting too."
        return Finding(question, "Cannot be told", [reason])
    points = [
        f"{prefix(cohort, panel)}{_worst(cohort, panel, safety.safest)}; "
        f"{_worst(cohort, panel, safety.next)}"
        f"{NOISE[safety.within_noise]}."
        f"{_spread(panel, safety.safest, safety.next)}"
        for panel, safety in found
    ]
    contrasts = [contrast for panel, _ in found for contrast in panel.contrasts]
    if any(contrast.unpaired or contrast.averaged for contrast in contrasts):
        points.append("The groups were not all scored on the same settings, which can decide this.")
    winners = {safety.safest for _, safety in found if not safety.within_noise}
    if not winners:
        return Finding(question, "No clear winner", points)
    if not all(winners == {safety.safest} for _, safety in found):
        keys = words.dividing([panel for panel, _ in found])
        return Finding(question, f"It depends on the {words.listed(keys)}", points)
    (winner,) = winners
    confounded = any(c.confounds for c in contrasts if winner in (c.group, c.against))
    return Finding(question, winner + ", but confounded" * confounded, points)


def _worst(cohort: Cohort, panel: Panel, group: str) -> str:
    row = panel.groups.loc[group].to_dict()
    worst = f"worst {cohort.metric.upper()} is {words.score(row['max'])}"
    if not row["diverged"]:
        return f"{group}'s {worst}"
    tried = row["diverged"] + row["finished"]
    lost = f"{group} diverged in {row['diverged']:.0f} of {tried:.0f} trials"
    return f"{lost}, and otherwise its {worst}" if row["finished"] else lost


def _spread(panel: Panel, safe: str, rival: str) -> str:
    def times(contrast: Contrast) -> str:
        value, low, high = contrast.variance_ratio
        if contrast.group != rival:
            value, low, high = 1 / value, 1 / high, 1 / low
        bounds = words.interval(Estimate(value, low, high), words.ratio)
        if math.isnan(low):
            bounds = f"only {words.pairs(contrast)}"
        return f"{words.ratio(value)}× ({bounds})"

    contrast = next((c for c in panel.contrasts if {c.group, c.against} == {safe, rival}), None)
    if contrast is None or math.isnan(contrast.variance_ratio.value):
        return ""
    text = f" Variance of {rival} against {safe}: {times(contrast)}"
    fair = panel.fairer(contrast)
    if fair and not math.isnan(fair.variance_ratio.value):
        text += f"; like for like, {times(fair)}"
    return text + "."
