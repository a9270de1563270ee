"""The wanted columns of a file, still as cells, with a way back to the line of each."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ratinglab.data.files import check_size
from ratinglab.data.reading.layout import Layout, Record
from ratinglab.data.reading.names import quoted
from ratinglab.data.rows import Indices
from ratinglab.errors import UserError

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Column:
    """Cells as text without padding: row `r` holds `values[codes[r]]`.

    Each text is in `values` once, shortest first and then alphabetically, so whole numbers rise.
    That order does not depend on the order of the rows or on the file's form.
    """

    codes: Indices
    values: pa.Array

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> Self:
        coded = pc.dictionary_encode(cells, null_encoding="encode").combine_chunks()
        texts = pc.utf8_trim_whitespace(as_text(coded.dictionary))
        values = pc.unique(texts)
        letters = pc.utf8_normalize(values, "NFD")  # macOS and Windows store accents differently
        keys = pa.table({"length": pc.utf8_length(letters), "letters": letters, "bytes": values})
        values = values.take(pc.sort_indices(keys, [(k, "ascending") for k in keys.column_names]))
        return cls(np.asarray(pc.index_in(texts, values))[np.asarray(coded.indices)], values)

    def equals(self, text: str) -> Mask:
        return np.asarray(self.codes == pc.index(self.values, text).as_py())

    def texts(self, codes: NDArray[np.integer]) -> list[str]:
        return list(self.values.take(codes).to_pylist())

    def renumbered(self, rows: NDArray[np.intp]) -> tuple[Indices, list[str]]:
        """Codes from 0 for only the texts that `rows` hold, and those texts."""
        codes = self.codes[rows]
        used = np.zeros(len(self.values), bool)
        used[codes] = True
        return (np.cumsum(used, dtype=np.int32) - 1)[codes], self.texts(np.flatnonzero(used))


@dataclass(frozen=True)
class Table:
    """Every row below the header, blank ones included.

    Attributes:
        form: The file's format, in words.
        cells: Each field's column: text, or whatever type the format stores.
        numbers: Each row's number in the file, in `unit`s.
    """

    name: str
    form: str
    layout: Layout
    cells: dict[str, pa.ChunkedArray]
    numbers: Sequence[int]
    unit: str = "row"

    def __len__(self) -> int:
        return len(self.numbers)

    def text(self, row: int, field: str) -> str:
        return str(as_text(self.cells[field].slice(row, 1).combine_chunks())[0].as_py()).strip()

    def fault(self, row: int | np.intp, field: str, complaint: str) -> UserError:
        """The error that names a cell's line, column and value."""
        return UserError(
            f"{self.name}, {self.unit} {self.numbers[int(row)]}, {self.layout.label(field)}: "
            f"{quoted(self.text(int(row), field))} {complaint}"
        )

    def columns_taken(self) -> str:
        fields = sorted(self.layout.columns, key=self.layout.columns.__getitem__)
        return ", ".join(f"{field} = {self.layout.label(field)}" for field in fields)

    def describe(self) -> str:
        notes = [self.form, "" if self.layout.header else "no header"]
        if skipped := self.layout.skipped:
            notes.append(f"{skipped} {self.unit}{'s' * (skipped > 1)} above the table skipped")
        return f"Read {self.name} ({', '.join(filter(None, notes))}): {self.columns_taken()}"


def collect(name: str, form: str, unit: str, layout: Layout, records: Iterator[Record]) -> Table:
    """Gather a table from rows of text, holding only a batch of them as Python objects."""
    positions = list(layout.columns.values())
    pick, padding = itemgetter(*positions), [""] * (max(positions) + 1)
    batches, numbers = [], array("q")
    while True:
        flat: list[str] = []  # not a tuple for each row, which would keep the collector busy
        for number, cells in islice(records, 50_000):
            numbers.append(number)
            flat += pick(cells if len(cells) >= len(padding) else cells + padding)
        if not flat:
            break
        check_size(name, rows=len(numbers))
        batches.append([pa.array(flat[at :: len(positions)]) for at in range(len(positions))])
    columns = {
        field: pa.chunked_array([batch[at] for batch in batches], pa.string())
        for at, field in enumerate(layout.columns)
    }
    return Table(name, form, layout, columns, numbers, unit)


def as_text(cells: pa.Array) -> pa.Array:
    """Cells of any type as text. A missing one is empty, and the number 12.0 is `12`."""
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
        wide = cells.cast(pa.float64())
        whole = pc.and_(pc.equal(pc.floor(wide), wide), pc.less(pc.abs(wide), 2.0**63))
        digits = pc.if_else(whole, wide, 0.0).cast(pa.int64()).cast(pa.string())
        cells = pc.if_else(whole, digits, cells.cast(pa.string()))
    return cells.cast(pa.string()).fill_null("")
