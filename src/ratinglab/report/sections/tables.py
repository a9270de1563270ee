"""The paper's table, the paired estimates behind it, and the confounds."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ratinglab.analysis.cohorts import Cohort
from ratinglab.analysis.contrasts import Contrast
from ratinglab.analysis.panels import Panel
from ratinglab.analysis.trials import UNFINISHED
from ratinglab.report import words
from ratinglab.report.blocks import Block, Cell, Chart, Column, Section, Table
from ratinglab.report.figures import differences
from ratinglab.report.sections import notes

HOLM = Column("p (Holm)", "Corrected for every pair of groups in this part of the table", True)


def scores(cohort: Cohort) -> Section:
    """A table over trials, and another over folds for the panels that have one trial a group."""
    name = cohort.metric.upper()
    tables = []
    for over in ("trials", "folds"):
        if not (panels := [panel for panel in cohort.panels if panel.over == over]):
            continue
        columns = [
            Column(cohort.by),
            Column(over, f"The number of {over} that the next four columns describe", True),
            *(Column(title, f"Over {over}", True) for title in ("min", "max", "mean")),
            Column("variance", f"Sample variance over {over}", True),
            Column("p", "Two-sided paired Wilcoxon test against the best", True),
            HOLM,
            Column("note"),
        ]
        parts = [(words.heading(panel), list(_score_rows(panel))) for panel in panels]
        title = f"{name} by {cohort.by}, with the variance over {over}"
        tables.append(Table(title, columns, parts, notes.on_scores(cohort, panels)))
    return Section("Scores", tables, "everywhere")


def _score_rows(panel: Panel) -> Iterator[list[Cell]]:
    for group, row in panel.groups.to_dict("index").items():
        contrast = panel.against_best.get(str(group))
        best = group == panel.best and bool(panel.contrasts)
        flags = [f"{row[outcome]} {outcome}" for outcome in UNFINISHED if row[outcome]]
        confounds = contrast.confounds if contrast else ()
        flags = ["confounded"] * bool(confounds) + flags
        remarks = ["best"] * best + flags
        if contrast and contrast.verdict in ("identical", "too few pairs"):
            remarks.append("no difference" if contrast.verdict == "identical" else contrast.verdict)
        p_values = (contrast.test.p_value, contrast.p_holm) if contrast else ()
        hint = f"against {contrast.against}, on {words.pairs(contrast)}" if contrast else ""
        yield [
            Cell(words.group(str(group)), style="best" if best else ""),
            Cell(str(row["n"])),
            *(Cell(words.score(row[key]), repr(row[key])) for key in ("min", "max", "mean")),
            Cell(words.variance(row["variance"]), repr(row["variance"])),
            *([Cell(words.p_value(p), hint) for p in p_values] or [Cell(words.NONE)] * 2),
            Cell(
                ", ".join(remarks),
                "\n".join(f"also differs in {confound.key}" for confound in confounds),
                style="warning" if flags else "",
            ),
        ]


def estimates(cohort: Cohort) -> Section:
    swept = [(panel, list(panel.against_best.values())) for panel in cohort.panels]
    fair = [(panel, [f for c in found if (f := panel.fairer(c))]) for panel, found in swept]
    blocks: list[Block] = []
    if any(found for _, found in swept):
        caption = (
            "Each group against the best, with 95% intervals where there are enough pairs. "
            "A line that crosses the vertical rule leaves the direction open."
        )
        draw = partial(differences.draw, cohort)
        blocks.append(Chart("differences", "Paired differences", caption, draw))
        title = f"Paired differences in {cohort.metric.upper()}, as swept"
        blocks.append(_contrast_table(title, swept, notes.on_estimates))
    if confounds := _confound_table(cohort):
        blocks.append(confounds)
    if any(found for _, found in fair):
        title = f"Paired differences in {cohort.metric.upper()}, like for like"
        blocks.append(_contrast_table(title, fair, notes.on_like_for_like))
    return Section("Differences", blocks, "everywhere")


def _contrast_table(
    title: str,
    found: Sequence[tuple[Panel, list[Contrast]]],
    explain: Callable[[list[Contrast]], list[str]],
) -> Table:
    columns = [
        Column("pair", "A group minus the best group"),
        Column("paired on", "The unit of pairing and the number of pairs"),
        Column(
            "difference (95%)", "Mean of the paired differences, with a bootstrap interval", True
        ),
        Column("effect", "Rank-biserial correlation: +1 if it is worse in every pair", True),
        Column("variance ratio (95%)", "Its variance over the best's, on the paired trials", True),
        HOLM,
    ]
    parts = [(words.heading(panel), [*map(_contrast_row, some)]) for panel, some in found if some]
    return Table(title, columns, parts, explain([c for _, some in found for c in some]))


def _contrast_row(contrast: Contrast) -> list[Cell]:
    confounds = words.listed(confound.key for confound in contrast.confounds)
    return [
        Cell(f"{contrast.group} − {contrast.against}"),
        Cell(words.pairs(contrast)),
        Cell(words.with_interval(contrast.difference, words.signed)),
        Cell(words.effect(contrast.test.effect)),
        Cell(words.with_interval(contrast.variance_ratio, words.ratio)),
        Cell(
            words.p_value(contrast.p_holm) + (" †" if confounds else ""),
            f"uncorrected: {words.p_value(contrast.test.p_value)}"
            + (f"\nconfounded with {confounds}" if confounds else ""),
            style="warning" if confounds else "",
        ),
    ]


def _confound_table(cohort: Cohort) -> Table | None:
    """What else differs. Contrasts with the same confounds, as in every model, share their rows."""
    alike: dict[tuple[tuple[str, ...], ...], dict[str, None]] = {}
    for panel in cohort.panels:
        for contrast in panel.against_best.values():
            rows = tuple(
                (
                    c.key,
                    words.listed(c.left, 4),
                    words.listed(c.right, 4),
                    f"{c.pairs} of {contrast.matches}",
                )
                for c in contrast.confounds
            )
            if rows:
                alike.setdefault(rows, {})[f"{contrast.group} against {contrast.against}"] = None
    if not alike:
        return None
    columns = [
        Column("setting"),
        Column("in the group"),
        Column("in the best"),
        Column("pairs affected", "Pairs of settings in which the two sides differ", True),
    ]
    parts = [
        ("; ".join(names), [[*map(Cell, row)] for row in rows]) for rows, names in alike.items()
    ]
    return Table(f"Confounds: what differs besides {cohort.by}", columns, parts)
