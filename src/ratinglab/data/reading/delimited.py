"""CSV and its relatives.

Arrow reads a regular file, in which each line is one full row. The standard library's slower
reader takes the rest: ragged rows, aligned columns, padded quotes and cells of several lines.
"""

import csv
import io
import re
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from ratinglab.data.files import MAX_LINE
from ratinglab.data.reading.layout import HEAD, Layout, Record, grid_layout, is_stray_row
from ratinglab.data.reading.names import Fields, quoted, recognised
from ratinglab.data.reading.numbers import as_number
from ratinglab.data.reading.table import Table, collect
from ratinglab.data.settings import SEPARATORS, ReadSettings
from ratinglab.errors import UserError

_LIKELIEST_FIRST = ("::", "\t", ";", ",", "|", " ")
_UNIT_SEPARATOR = "\x1f"  # stands in for `::`, as both readers take a single character


@dataclass(frozen=True)
class _Text:
    """UTF-8 text, and how to cut it into cells."""

    name: str
    data: bytes
    delimiter: str
    quotes: bool
    options: ReadSettings

    @classmethod
    def split_at(cls, separator: str, name: str, data: bytes, options: ReadSettings) -> "_Text":
        # MovieLens' `::` files never quote a cell, and have titles that begin with a quote.
        usual = separator != "::" or b'"::"' in data[:1000]
        if separator == "::":
            data, separator = data.replace(b"::", _UNIT_SEPARATOR.encode()), _UNIT_SEPARATOR
        elif separator == " ":
            data = data.replace(b"\t", b" ")
        return cls(
            name, data, separator, usual if options.quotes is None else options.quotes, options
        )

    def records(self, first: int) -> Iterator[Record]:
        """Each row from line `first` on, with the number of the line on which it starts."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
        reader = csv.reader(
            islice(_lines(self.data), first - 1, None),
            delimiter=self.delimiter,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
        )
        number = first
        try:
            for cells in reader:
                yield number, cells[:-1] if self.delimiter == " " and cells[-1:] == [""] else cells
                number = first + reader.line_num
        except csv.Error:
            raise self.open_quote(number) from None

    def head(self) -> list[Record]:
        records = self.records((self.options.skip_rows or 0) + 1)
        return list(islice((record for record in records if "".join(record[1]).strip()), HEAD))

    def open_quote(self, number: int) -> UserError:
        return UserError(
            f"{self.name}, line {number}: a quote opens here and takes in the rows below; "
            f"close it or, if quotes are ordinary text, {self.options.advice('quotes=false')}"
        )


def read_delimited(
    name: str, data: bytes, encoding: str, fields: Fields, options: ReadSettings
) -> Table:
    """Read `data`, which is UTF-8 by now; `encoding` is what the file had."""
    if options.separator:
        separator = SEPARATORS.get(options.separator, options.separator)
    else:
        separator = _tell_separator(name, data, fields, options)
    text = _Text.split_at(separator, name, data, options)
    layout = grid_layout(name, text.head(), fields, options)
    if wraps := "".join(layout.header or []).count("\n"):
        layout = replace(layout, first=layout.first + wraps)
    word = {sign: word for word, sign in SEPARATORS.items()}.get(separator, separator)
    form = f"{word}-separated, {encoding}"
    if (regular := _read_regular(text, layout)) is None:
        return collect(name, form, "line", layout, _checked(text, layout))
    cells = {field: regular[str(at)] for field, at in layout.columns.items()}
    return Table(
        name, form, layout, cells, range(layout.first, layout.first + len(regular)), "line"
    )


def _tell_separator(name: str, data: bytes, fields: Fields, options: ReadSettings) -> str:
    """The separator that reveals a header or, failing that, gives the most rows one width."""
    start = options.skip_rows or 0
    lines = list(islice(filter(str.strip, islice(_lines(data), start, None)), HEAD))
    if not lines:
        raise UserError(f"{name} is empty")
    sample = "".join(lines).encode()

    def merit(separator: str) -> tuple[bool, bool, float]:
        rows = [cells for _, cells in _Text.split_at(separator, name, sample, options).records(1)]
        width = statistics.mode(len(cells) for cells in reversed(rows))
        header = any(
            len(row) == width and recognised(row, fields, options) > 1 for row in rows[:50]
        )
        share = sum(len(cells) == width for cells in rows) / len(rows) if width > 1 else 0
        # Spaces also pad cells and part words, so they must fit clearly better to be chosen.
        return (
            header and separator != " ",
            width >= len(fields.required),
            share / (1 + (separator == " ")),
        )

    merits = {separator: merit(separator) for separator in _LIKELIEST_FIRST}
    best = max(merits, key=merits.__getitem__)
    if not any(merits[best]):
        raise UserError(
            f"{name}: found no columns in lines such as {quoted(lines[-1].strip())}; "
            f"{options.advice('separator=')}"
        )
    return best


def _read_regular(text: _Text, layout: Layout) -> pa.Table | None:
    """The wanted columns, or None unless each line is a full row that both readers cut alike."""
    data, start = text.data, 0
    for end in islice(re.finditer(rb"\r\n?|\n|\Z", data), layout.first - 1):
        start = end.end()

    def holds(*marks: str) -> bool:
        return any(data.find(mark.encode(), start) >= 0 for mark in marks)

    quotes = text.quotes and holds('"')
    padding = ("  ", "\n ", "\r ")
    if data.startswith(b" ", start) or (text.delimiter == " " and holds(*padding)):
        return None
    if quotes and holds(' "') and holds(*(f'{gap}"' for gap in (*padding, f"{text.delimiter} "))):
        return None
    wanted = [str(at) for at in layout.columns.values()]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(memoryview(data)[start:]),
            pyarrow.csv.ReadOptions(
                column_names=[str(at) for at in range(layout.width)],
                block_size=4 * MAX_LINE,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=text.delimiter,
                quote_char='"' if quotes else False,
                newlines_in_values=quotes,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    if quotes:
        ends = data.count(b"\n", start)
        if holds("\r"):
            ends += data.count(b"\r", start) - data.count(b"\r\n", start)
        if len(table) != ends + (not data.endswith((b"\n", b"\r"))):  # a cell spans lines
            return None
    return table


def _checked(text: _Text, layout: Layout) -> Iterator[Record]:
    """The data rows. One that would put a value in the wrong column stops the reading."""
    needed = max(at for field, at in layout.columns.items() if field != "time")
    for number, cells in text.records(layout.first):
        if text.quotes and "\n" in (joined := text.delimiter.join(cells)):
            lines = (line.split(text.delimiter) for line in joined.splitlines())
            if sum(_is_full_row(line, layout) for line in lines) > 1:
                raise text.open_quote(number)
        if len(cells) != layout.width and (
            "".join(cells[layout.width :]).strip()
            or needed < len(cells) < layout.filled
            or is_stray_row(cells)
        ):
            raise UserError(
                f"{text.name}, line {number}: {len(cells)} cell{'s' * (len(cells) > 1)} where the "
                f"table has {layout.width}, in {quoted(' '.join(cells))}; use one separator "
                "throughout, and quote any cell that holds it"
            )
        yield number, cells


def _is_full_row(cells: list[str], layout: Layout) -> bool:
    rating = layout.columns.get("rating")
    return len(cells) >= layout.width and (
        rating is None or as_number(cells[rating].strip()) is not None
    )


def _lines(data: bytes) -> Iterable[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
