"""Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

import openpyxl

from ratinglab.data.files import check_size
from ratinglab.data.reading.layout import HEAD, Layout, Record, grid_layout
from ratinglab.data.reading.names import Fields, listed, quoted
from ratinglab.data.reading.table import Table, collect
from ratinglab.data.settings import ReadSettings
from ratinglab.errors import UserError


def read_workbook(name: str, data: bytes, fields: Fields, options: ReadSettings) -> Table:
    """Read the sheet that was set, or else the only one that holds the wanted columns."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(name, size=sum(entry.file_size for entry in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it skips
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            title, layout = _choose_sheet(name, book, fields, options)
            records = _records(book[title], layout.first)
            return collect(name, f"sheet {quoted(title)}", "row", layout, records)
    except UserError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise UserError(f"cannot read {name} as an xlsx workbook: {error!r}") from None


def _choose_sheet(
    name: str, book: Any, fields: Fields, options: ReadSettings
) -> tuple[str, Layout]:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if options.sheet is not None:
        if options.sheet not in sheets:
            raise UserError(
                f"{options.prefix}sheet={options.sheet}: {name} has only {listed(list(sheets))}"
            )
        sheets = {options.sheet: sheets[options.sheet]}
    layouts, errors = {}, []
    for title, sheet in sheets.items():
        records = _records(sheet, (options.skip_rows or 0) + 1)
        head = list(islice((record for record in records if any(record[1])), HEAD))
        try:
            layouts[title] = grid_layout(f"{name}, sheet {quoted(title)}", head, fields, options)
        except UserError as error:
            errors.append((len(head), error))
    if not layouts:
        raise max(errors, key=lambda failure: failure[0])[1]
    if len(layouts) > 1:
        raise UserError(
            f"{name}: the sheets {listed(list(layouts))} could each be the one to read; "
            f"{options.advice('sheet=')}"
        )
    return layouts.popitem()


def _records(sheet: Any, first: int) -> Iterator[Record]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    for number, row in enumerate(sheet.iter_rows(min_row=first, values_only=True), first):
        yield number, [_text(cell) for cell in row]


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)
