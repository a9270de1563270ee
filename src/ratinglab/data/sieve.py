"""Dropping the rows of a table that hold no usable rating, with a reason on record for each."""

import re
from enum import Enum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ratinglab.data.reading.numbers import as_number, as_numbers, is_missing
from ratinglab.data.reading.table import Column, Mask, Table
from ratinglab.data.reading.times import read_times
from ratinglab.data.rows import Floats
from ratinglab.data.settings import ReadSettings

_TOTALS = re.compile(r"(grand )?totals?:?|sum:?|average:?", re.IGNORECASE)


class Reason(Enum):
    """Why a row was dropped. The name goes into the counts, and the value into the summary."""

    BLANK = "blank"
    NOT_DATA = "of headers or totals"
    NO_ID = "without a user or item"
    NO_RATING = "without a rating"
    NOT_RATED = "marked as not rated"
    REPEATED = "replaced by a later rating of the same pair"
    RARE_ITEM = "of items with too few ratings"
    RARE_USER = "of users with too few ratings"


class Sieve:
    """A table, and which of its rows are still `kept`. A row leaves only through `drop`."""

    def __init__(self, table: Table, options: ReadSettings) -> None:
        self.table, self.options = table, options
        self.columns: dict[str, Column] = {
            field: Column.of(table.cells[field])
            for field in ("user", "item", "rating")
            if field in table.cells
        }
        self.ids = {field: column for field, column in self.columns.items() if field != "rating"}
        self.kept: Mask = np.ones(len(table), bool)
        self.dropped = dict.fromkeys(Reason, 0)
        self.drop(Reason.BLANK, self._everywhere(dict.fromkeys(self.columns, "")))
        if header := table.layout.header:  # files that were joined end to end
            names = {field: header[table.layout.columns[field]] for field in self.columns}
            self.drop(Reason.NOT_DATA, self._everywhere(names))

    def drop(self, reason: Reason, rows: Mask | NDArray[np.intp]) -> None:
        self.dropped[reason] += int(np.count_nonzero(self.kept[rows]))
        self.kept[rows] = False

    def ratings(self) -> Floats:
        """Each row's rating, after dropping the rows that lack an id or a rating."""
        self.drop_totals()
        for column in self.ids.values():
            self.drop(Reason.NO_ID, column.equals(""))
        column = self.columns["rating"]
        with np.errstate(over="ignore"):
            numbers = as_numbers(column.values).astype(np.float32) + np.float32(0)  # no -0
            marked = np.zeros(len(numbers), bool)
            for marker in self.options.not_rated or ():
                marked |= np.asarray(pc.equal(column.values, pa.scalar(marker)))
                if (number := as_number(marker)) is not None:
                    marked |= numbers == np.float32(number)
        self.drop(Reason.NOT_RATED, marked[column.codes])
        self.drop(Reason.NO_RATING, is_missing(column.values)[column.codes])
        rating: Floats = numbers[column.codes]
        if (unread := self.kept & ~np.isfinite(rating)).any():
            advice = self.options.advice("not_rated=")
            complaint = f"is not a number; mend it or, if it means not rated, {advice}"
            raise self.table.fault(int(unread.argmax()), "rating", complaint)
        return rating

    def one_for_each_pair(self, rating: Floats, *, by_time: bool = False) -> NDArray[np.intp]:
        """Keep each pair's latest rating, or else its last. Returns the rows, in order of pair."""
        pair = np.zeros(len(self.kept), np.int64)
        for column in self.ids.values():
            pair *= len(column.values)
            pair += column.codes
        pair[~self.kept] = -1
        rows = _sort_stably(pair)
        gone = len(rows) - np.count_nonzero(self.kept)
        rows, pair = rows[gone:], pair[gone:]
        replaced = np.append(pair[:-1] == pair[1:], False)[: len(rows)]
        if "time" in self.table.cells and replaced.any():
            rivals = replaced | np.roll(replaced, 1)
            # Equal ratings need no times to choose between them, unless times decide the split.
            if by_time or (rating[rows[replaced]] != rating[rows[np.roll(replaced, 1)]]).any():
                times = read_times(self.table, rows[rivals], self.options)
                times = np.nan_to_num(times, nan=-np.inf)
                rows[rivals] = rows[rivals][np.lexsort((times, pair[rivals]))]
        self.drop(Reason.REPEATED, rows[replaced])
        return rows[~replaced] if replaced.any() else rows

    def account(self) -> str:
        """Rows read = rows kept + rows dropped, by reason."""
        gone = sum(self.dropped.values())
        line = f"{len(self.table):,} rows read = {len(self.table) - gone:,} kept + {gone:,} dropped"
        reasons = [f"{count:,} {reason.value}" for reason, count in self.dropped.items() if count]
        return f"{line} ({', '.join(reasons)})" if reasons else line

    def drop_totals(self) -> None:
        """Drop a last row that a spreadsheet labelled "Total", unless that id has other rows."""
        if self.kept.any():
            last = len(self.kept) - 1 - int(self.kept[::-1].argmax())
            for column in self.ids.values():
                text = column.values[column.codes[last]].as_py()
                if _TOTALS.fullmatch(text) and column.equals(text).sum() == 1:
                    self.drop(Reason.NOT_DATA, np.array([last]))

    def _everywhere(self, texts: dict[str, str]) -> Mask:
        matches = [self.columns[field].equals(text) for field, text in texts.items()]
        return np.asarray(np.logical_and.reduce(matches))


def _sort_stably(keys: NDArray[np.int64]) -> NDArray[np.intp]:
    """Sort `keys` in place, and return where each came from."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        order = np.argsort(keys, kind="stable")
        keys.sort()
        return order
    # Key and position fit in one word, and a plain sort is several times quicker than an argsort.
    order = np.arange(len(keys))
    keys <<= bits
    keys |= order
    keys.sort()
    np.bitwise_and(keys, (1 << bits) - 1, out=order)
    keys >>= bits
    return order
