"""Finding the header, the first data row and the columns in the top rows of a grid of cells."""

import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from ratinglab.data.reading.names import Fields, by_name, by_position, quoted, recognised
from ratinglab.data.reading.numbers import MISSING, as_number
from ratinglab.data.settings import ReadSettings
from ratinglab.errors import UserError

HEAD = 200  # rows that a layout is told from

Record = tuple[int, list[str]]  # a line or row number, counted from 1, and its cells

_ROW_OF_DATA = re.compile(r"[\w.-]+\s*(::|[,;|\t])\s*[\w.-]+\s*\1\s*-?\d.*|[\d.]+( +-?[\d.]+){2,}")
_DATE_OR_TIME = re.compile(r".*\d{1,4}[-/.:,\s]+\w+[-/.:,\s]+\d.*")


@dataclass(frozen=True)
class Layout:
    """Where a table's data lie.

    Attributes:
        columns: The position of each field, from 0.
        header: The columns' names, if they have any.
        width: How many cells a row has.
        filled: Without a header, how many of them are usually in use.
        first: The number of the first line or row that may hold data.
        skipped: How many lines of titles and notes stand above the table.
    """

    columns: dict[str, int]
    header: list[str] | None
    width: int
    filled: int = 0
    first: int = 1
    skipped: int = 0

    def label(self, field: str) -> str:
        at = self.columns[field]
        return f"column {at + 1}" + (f" ({quoted(self.header[at])})" if self.header else "")


def named_layout(file: str, names: list[str], fields: Fields, options: ReadSettings) -> Layout:
    """The layout of a format that keeps its columns' names apart from its cells."""
    if names == [str(at) for at in range(len(names))]:  # pandas' stand-ins for no names
        return Layout(by_position(file, len(names), fields, options), None, len(names))
    return Layout(by_name(file, names, fields, options), names, len(names))


def grid_layout(file: str, head: Sequence[Record], fields: Fields, options: ReadSettings) -> Layout:
    """The layout of text or a worksheet, from its `head`: the first rows that are not blank."""
    rows = [[cell.strip() for cell in cells] for _, cells in head]
    if not rows:
        raise UserError(f"{file} is empty")
    top, is_header = _top_row(rows, fields, options)
    if is_header:
        columns = by_name(file, rows[top], fields, options)
        first = head[top][0] + 1
        width, filled = len(rows[top]), 0
    else:
        width = statistics.mode(map(len, rows[top:]))
        filled = statistics.mode(map(_extent, rows[top:]))
        columns = _unnamed_columns(file, rows[top:], width, fields, options)
        first = head[top][0]

    for (number, _), cells in zip(head, rows[:top], strict=False):
        if is_stray_row(cells) or _holds_a_rating(cells, columns):
            raise UserError(
                f"{file}, line {number}: {quoted(' '.join(cells))} looks like data, but stands "
                f"above the table or has another separator; mend it, or "
                f"{options.advice(f'skip_rows={head[top][0] - 1}')}"
            )
    skipped = top + (options.skip_rows or 0)
    return Layout(columns, rows[top] if is_header else None, width, filled, first, skipped)


def is_stray_row(cells: Sequence[str]) -> bool:
    """Whether a lone cell is really a row of data that was written with another separator."""
    return _extent(cells) == 1 and bool(_ROW_OF_DATA.fullmatch(cells[0].strip()))


def _top_row(rows: list[list[str]], fields: Fields, options: ReadSettings) -> tuple[int, bool]:
    """The index of the table's first row, below any titles, and whether it is a header."""
    evidence = [recognised(cells, fields, options) for cells in rows[:50]]
    if options.header is not False and max(evidence) >= 2:
        return evidence.index(max(evidence)), True
    needed = min(len(fields.required), max(map(_extent, rows)))
    numeric = [any(as_number(cell) is not None for cell in cells) for cells in rows]
    top = next(
        at
        for at, cells in enumerate(rows)
        if (len(cells) if numeric[at] else _extent(cells)) >= needed
    )
    if options.header is not None:
        return top, options.header
    words = not numeric[top] and not any(cell and cell.casefold() in MISSING for cell in rows[top])
    below = numeric[top + 1 :]
    return top, words and (sum(below) > len(below) / 2 or (top < 50 and evidence[top] > 0))


def _unnamed_columns(
    file: str, rows: list[list[str]], width: int, fields: Fields, options: ReadSettings
) -> dict[str, int]:
    """The usual order, as far as the cells bear it out."""
    columns = by_position(file, width, fields, options)

    def cells(field: str) -> list[str]:
        at = columns[field]
        return [row[at] for row in rows if at < len(row) and row[at]]

    def all_match(field: str, pattern: str) -> bool:
        unset = field in columns and options.column(field) is None
        return unset and all(re.fullmatch(pattern, cell) for cell in cells(field))

    # Amazon's review files have no header and put the product first.
    if all_match("user", r"B[0-9A-Z]{9}|\d{9}[\dX]") and all_match("item", r"A[0-9A-Z]{8,}"):
        columns["user"], columns["item"] = columns["item"], columns["user"]

    if "rating" in columns and options.rating_column is None:
        sizes = [abs(number) for number in map(as_number, cells("rating")) if number is not None]
        if sizes and statistics.median_low(sizes) > 100:
            raise UserError(
                f"{file} has no header, and column {columns['rating'] + 1} does not look like "
                f"ratings (it holds {statistics.median_low(sizes):.12g}); "
                f"{options.advice(*(f'{field}_column=' for field in fields.required))}"
            )
    if "time" in columns and options.time_column is None:
        times = [
            as_number(cell) is not None or _DATE_OR_TIME.fullmatch(cell[:60])
            for cell in cells("time")
        ]
        if sum(map(bool, times)) <= len(times) / 2:
            del columns["time"]
    return columns


def _holds_a_rating(cells: list[str], columns: dict[str, int]) -> bool:
    needed = [columns.get(field, 0) for field in ("user", "item", "rating")]
    complete = "rating" in columns and all(at < len(cells) and cells[at] for at in needed)
    return complete and as_number(cells[columns["rating"]]) is not None


def _extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last one that is not empty."""
    return max((at for at, cell in enumerate(cells, 1) if cell), default=0)
