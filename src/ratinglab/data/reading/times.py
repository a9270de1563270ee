"""Times, of which only the order matters: any numbers, or dates in the usual spellings."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from ratinglab.data.reading.numbers import as_numbers, is_missing
from ratinglab.data.reading.table import Column, Table
from ratinglab.data.settings import ReadSettings

Times = NDArray[np.float64]

_GROUPED_DIGITS = r"^\d{1,3}([,.'\pZ]\d{3}){2,}$"  # 978,300,760, as a spreadsheet shows it
_YEAR_LAST = r"^(?P<a>\d\d?)(?P<mark>[-/. ])(?P<b>\d\d?)[-/., ]+(?:\d{4}|\d\d)(?:\D|$)"


def read_times(table: Table, rows: NDArray[np.intp], options: ReadSettings) -> Times:
    """A number for each of `rows` that rises with its time, or NaN where it has none."""
    cells = table.cells["time"]
    if options.time_format is None:
        for kind in (pa.float64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
            if (times := _in_bulk(cells, kind)) is not None:
                return times[rows]

    column = Column.of(cells)
    codes = column.codes[rows]
    present = ~is_missing(column.values) & (np.bincount(codes, minlength=len(column.values)) > 0)
    times = np.full(len(present), np.nan)
    texts = column.values.filter(present)
    grouped = pc.match_substring_regex(texts, _GROUPED_DIGITS)
    texts = pc.if_else(grouped, pc.replace_substring_regex(texts, r"\D", ""), texts)
    if options.time_format is None and _mostly_numbers(texts):
        times[present] = as_numbers(texts)
    else:
        times[present] = _dates(texts.to_pandas(), _day_first(table, column, options), options)
    if (unread := (present & np.isnan(times))[codes]).any():
        advice = options.advice("time_format=")
        complaint = f"is not a time like the others; {advice}, or {options.prefix}time_column=none"
        raise table.fault(rows[unread].min(), "time", complaint)
    return times[codes]


def _in_bulk(cells: pa.ChunkedArray, kind: pa.DataType) -> Times | None:
    """All the cells as plain numbers or ISO 8601 times, if every one of them is of that `kind`."""
    try:
        cells.slice(0, 100).cast(kind, safe=False)  # a failing cast is slow: try a few first
        cells = cells.cast(kind, safe=False)
    except pa.ArrowException:
        return None
    if pa.types.is_timestamp(kind):
        cells = cells.cast(pa.int64()).cast(pa.float64(), safe=False)
    return np.asarray(pc.fill_null(cells, np.nan))


def _mostly_numbers(texts: pa.Array) -> bool:
    sample = texts[:: len(texts) // 100 + 1]
    return bool(np.isnan(as_numbers(sample)).sum() <= len(sample) / 2)


def _day_first(table: Table, column: Column, options: ReadSettings) -> bool:
    """Whether 01/02/2024 is in February. One date with a part above 12 settles the whole column."""
    if options.day_first is not None or options.time_format:
        return bool(options.day_first)
    parts = pc.extract_regex(column.values, _YEAR_LAST)
    matching, parts = np.flatnonzero(parts.is_valid()), parts.drop_null()
    first, second = (np.asarray(parts.field(part).cast(pa.int8())) for part in "ab")
    day_first, month_first = bool((first > 12).any()), bool((second > 12).any())
    if day_first != month_first or (first == second).all():
        return day_first
    if not month_first and pc.unique(parts.field("mark")).to_pylist() == ["."]:
        return True  # nobody puts the month first and uses dots
    doubtful = matching[second > 12 if month_first else first != second]
    complaint = "has the month first, but other dates do not" if month_first else "is ambiguous"
    raise table.fault(
        int(np.isin(column.codes, doubtful).argmax()),
        "time",
        f"{complaint}; {options.advice('day_first=true')} or false",
    )


def _dates(dates: "pd.Series[str]", day_first: bool, options: ReadSettings) -> Times:
    """Seconds since 1970, or NaN. Dates without a zone are taken as UTC."""
    with warnings.catch_warnings(action="ignore"):
        if options.time_format:
            return _seconds(dates, options.time_format, day_first)
        times = np.full(len(dates), np.nan)
        year_first = dates.str.match(r"\d{4}").to_numpy(bool)
        times[year_first] = _seconds(dates[year_first], "ISO8601", False)
        # Told that days come first, pandas would take 2024/01/02 for the first of February.
        for group, order in ((year_first, False), (~year_first, day_first)):
            if not (left := group & np.isnan(times)).any():
                continue
            if form := _common_format(dates[left], order):
                times[left] = _seconds(dates[left], form, order)
            left &= np.isnan(times) & dates.str.contains(r"\d[^\d:]+\d").to_numpy(bool)
            times[left] = _seconds(dates[left], "mixed", order)  # one at a time, and slow
    return times


def _common_format(dates: "pd.Series[str]", day_first: bool) -> str | None:
    """A format that reads many dates at once. pandas can guess one only from some of them."""
    for date in dates.iloc[:: len(dates) // 20 + 1]:
        long = re.sub(r"^(\d\d?[-/.]\w+[-/.])(\d\d)\b", r"\g<1>20\2", date)  # it never guesses %y
        form = guess_datetime_format(long, dayfirst=day_first)
        if form and ("%m" not in form or (form.find("%d") < form.find("%m")) == day_first):
            form = form if long == date else form.replace("%Y", "%y")
            return form.replace("%H", "%I") if "%p" in form else form
    return None


def _seconds(dates: "pd.Series[str]", form: str, day_first: bool) -> Times:
    parsed = pd.to_datetime(dates, format=form, dayfirst=day_first, utc=True, errors="coerce")
    parsed = parsed.where(parsed.dt.year.between(1800, 2200)).dt.as_unit("us")  # else misread
    return np.array((parsed - pd.Timestamp("1970-01-01", tz="UTC")).dt.total_seconds(), np.float64)
