"""The order of a report. A new section is a function from a cohort to a `Section`, listed here."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from ratinglab.analysis.cohorts import Cohort
from ratinglab.analysis.comparison import Comparison
from ratinglab.report.blocks import Chart, Document, Section
from ratinglab.report.sections import charts, findings, runs, search, tables

# Each is called for every cohort that has a finished trial. A section without blocks is left out.
SECTIONS: tuple[Callable[[Cohort], Section], ...] = (
    findings.findings,
    tables.scores,
    charts.over_settings,
    tables.estimates,
    charts.what_matters,
    charts.learning,
    runs.trial_list,
)


def outline(
    experiment: str, comparison: Comparison, command: str, left_out: Mapping[str, int]
) -> Document:
    cohorts = [cohort for cohort in comparison.cohorts if cohort.best]
    sections = [runs.cautions(comparison)]
    parts = [(one.label, [section(one) for section in SECTIONS]) for one in cohorts]
    for contest in comparison.contests:
        parts.append((f"searches on {contest.label}", [one(contest) for one in search.SECTIONS]))
    for number, (label, own) in enumerate(parts, 1):
        sections += own if len(parts) == 1 else [_marked(one, label, number) for one in own]
    sections += [runs.unfinished(comparison), runs.provenance(comparison, command, left_out)]
    subtitle = [label for label, _ in parts if len(parts) == 1] + [runs.tally(comparison)]
    return Document(experiment, "; ".join(subtitle), [one for one in sections if one.blocks])


def _marked(section: Section, label: str, number: int) -> Section:
    """Tell a section, and the files of its figures, from those of other cohorts and searches."""
    blocks = [
        replace(block, name=f"{number}-{block.name}") if isinstance(block, Chart) else block
        for block in section.blocks
    ]
    return replace(section, blocks=blocks, about=label)
