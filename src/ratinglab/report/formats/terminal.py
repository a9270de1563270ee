"""The findings and the main tables, for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text as Styled

from ratinglab.report.blocks import Cell, Document, Finding, Table, Text
from ratinglab.report.formats.text import one_line

STYLES = {"": "", "best": "bold green", "warning": "yellow", "code": ""}
WIDEST = 100


def show(document: Document, console: Console) -> None:
    """Sentences wrap to the terminal. Rows never do, since a cut number is a wrong number."""
    for line in _lines(document, min(console.width, WIDEST)):
        console.print(line, soft_wrap=True)


def _lines(document: Document, width: int) -> Iterator[Styled]:
    def wrapped(text: str, style: str = "", indent: str = "") -> Styled:
        lines = textwrap.wrap(
            one_line(text),
            width,
            initial_indent=indent,
            subsequent_indent=" " * len(indent),
            break_long_words=False,
            break_on_hyphens=False,
        )
        return Styled("\n".join(lines), style)

    yield wrapped(f"Experiment {document.title}: {document.subtitle}", "bold")
    about = ""
    for section in document.sections:
        if section.reach != "everywhere":
            continue
        if section.about not in ("", about):
            yield Styled()
            yield wrapped(f"== {(about := section.about)} ==", "bold")
        for block in section.blocks:
            if isinstance(block, Finding):
                yield Styled()
                yield wrapped(
                    f"{block.question}: {block.answer}", "bold yellow" if block.warning else "bold"
                )
                yield from (wrapped(point, indent="  ") for point in block.points)
            elif isinstance(block, Table):
                yield Styled()
                yield wrapped(block.title, "bold")
                yield from _table(block)
                yield from (wrapped(note, "dim", "  ") for note in block.notes)
            elif isinstance(block, Text):
                yield wrapped(block.text)


def _table(table: Table) -> Iterator[Styled]:
    titles = [Cell(column.title) for column in table.columns]
    rows = [titles, *(row for _, part in table.parts for row in part)]
    widths = [
        max(cell_len(one_line(cell.text)) for cell in cells) for cells in zip(*rows, strict=True)
    ]

    def line(row: Sequence[Cell]) -> Styled:
        cells = [Styled(one_line(cell.text), STYLES[cell.style]) for cell in row]
        for cell, column, width in zip(cells, table.columns, widths, strict=True):
            cell.align("right" if column.numeric else "left", width)
        joined = Styled("  ").join([Styled(), *cells])
        joined.rstrip()
        return joined

    yield line(titles)
    yield Styled("  " + "─" * min(sum(widths) + 2 * len(widths) - 2, WIDEST), "dim")
    for heading, part in table.parts:
        if heading:
            yield Styled(f"  {one_line(heading)}", "cyan")
        yield from map(line, part)
