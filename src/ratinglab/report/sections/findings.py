"""The opening of a report: what the numbers say, in sentences."""

from ratinglab.analysis.cohorts import Cohort
from ratinglab.analysis.trials import best_trial
from ratinglab.report import words
from ratinglab.report.blocks import Finding, Section
from ratinglab.report.sections.safety import safest
from ratinglab.report.sections.verdicts import confounded, verdict


def findings(cohort: Cohort) -> Section:
    found = [
        _best_setting(cohort),
        _matters_most(cohort),
        verdict(cohort),
        safest(cohort),
        confounded(cohort),
    ]
    return Section("Findings", [finding for finding in found if finding], "everywhere")


def _best_setting(cohort: Cohort) -> Finding | None:
    if cohort.best is None:
        return None
    runs, metric, name = cohort.trials.finished.runs, cohort.metric, cohort.metric.upper()
    best, described = runs.loc[cohort.best].to_dict(), words.settings(cohort)
    validated = runs[f"val_{metric}"].notna()
    points = [f"It scores MAE {words.score(best['mae'])} and RMSE {words.score(best['rmse'])}."]
    if len(runs) == 1:
        points.append("It is the only finished trial, so there is nothing to compare it with.")
    elif validated.all():
        points.append(
            f"It was chosen among {len(runs):,} trials by validation {name} "
            f"({words.score(best[f'val_{metric}'])}), not by these scores."
        )
    elif validated.any():
        rival = best_trial(runs[validated], metric)
        points.append(
            f"The best by validation, {described[rival]} ({name} "
            f"{words.score(runs[metric][rival])}), met the "
            f"{words.count((~validated).sum(), 'trial')} without a validation score on that same "
            f"{name}, so the figure is somewhat optimistic."
        )
    else:
        points.append(
            f"It was chosen among {len(runs):,} trials by that same {name}, since there is no "
            "validation score, so the figure is optimistic."
        )
    if cohort.identity["protocol"] == "paper":
        points.append("Under protocol=paper the scored fold also picks the stopping epoch.")
    return Finding("Best setting", described[cohort.best], points)


def _matters_most(cohort: Cohort) -> Finding | None:
    shares, question = cohort.shares, "What matters most"
    if not cohort.design.factors or len(shares.table) == 1:  # nothing to set the factor against
        return None
    if shares.why_not:
        return Finding(
            question, "Cannot be told", [f"The variance cannot be split: {shares.why_not}."]
        )
    ranked = shares.table.sort_values("share", ascending=False, kind="stable")
    terms = list(ranked["source"][ranked["kind"].isin(["factor", "pair"])])
    top = ranked["source"][ranked["kind"] == "factor"].iloc[0]
    share = shares.share(top)

    def named(sources: list[str]) -> str:
        return words.listed(f"{name} ({words.percent(shares.share(name))})" for name in sources)

    points = [f"It explains {words.percent(share)} of the variance of {cohort.metric.upper()}."]
    if larger := terms[: terms.index(top)]:
        points[0] += f" More goes to {named(larger[:2])}: factors that act together."
    elif terms[1:]:
        points[0] += f" Next: {named(terms[1:3])}."
    noise = list(ranked["source"][ranked["kind"] == "noise"])
    unmeasured = "" if "seeds" in noise else f"Seed noise was not measured: {words.MORE_SEEDS}."
    points.append(f"Noise: {named(noise)}. {unmeasured}".strip() if noise else unmeasured)
    answer = top
    overlap = shares.share("overlap of factors")
    runner_up = max((shares.share(name) for name in terms if name != top), default=0)
    if abs(overlap) >= 0.0005:
        points.append(
            f"The grid is incomplete: {words.percent(abs(overlap))} cannot be given to one factor."
        )
        if terms[1:] and abs(overlap) > abs(share - runner_up):
            answer = f"{top}, though the gaps in the grid could change that"
    if noise and share < shares.share(noise[0]):
        answer = f"{top}, but less than the noise between {noise[0]}"
    if lost := int((cohort.trials.runs["outcome"] == "diverged").sum()):
        points.append(f"This leaves out {words.count(lost, 'diverged trial')}.")
    return Finding(question, answer, points)
