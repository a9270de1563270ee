"""The order of a report. A new section is a function from a cohort to a `Section`, listed here."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from ratinglab.analysis.cohorts import Cohort
from ratinglab.analysis.comparison import Comparison
from ratinglab.report.blocks import Chart, Document, Section
from ratinglab.report.sections import charts, findings, runs, tables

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
    for number, cohort in enumerate(cohorts, 1):
        own = [section(cohort) for section in SECTIONS]
        sections += own if len(cohorts) == 1 else [_marked(one, cohort, number) for one in own]
    sections += [runs.unfinished(comparison), runs.provenance(comparison, command, left_out)]
    subtitle = [cohort.label for cohort in cohorts if len(cohorts) == 1] + [runs.tally(comparison)]
    return Document(experiment, "; ".join(subtitle), [one for one in sections if one.blocks])


def _marked(section: Section, cohort: Cohort, number: int) -> Section:
    """Tell a section, and the files of its figures, from those of the other cohorts."""
    blocks = [
        replace(block, name=f"{number}-{block.name}") if isinstance(block, Chart) else block
        for block in section.blocks
    ]
    return replace(section, blocks=blocks, about=cohort.label)
