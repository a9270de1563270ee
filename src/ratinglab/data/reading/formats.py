"""Choosing a file's reader, by its content rather than its name."""

import re
from typing import TYPE_CHECKING

from bs4.dammit import UnicodeDammit

from ratinglab.data.files import File
from ratinglab.data.reading.columnar import read_frame, read_parquet
from ratinglab.data.reading.delimited import read_delimited
from ratinglab.data.reading.json_lines import read_json
from ratinglab.data.reading.names import Fields
from ratinglab.data.reading.table import Table
from ratinglab.data.settings import ReadSettings
from ratinglab.errors import UserError

if TYPE_CHECKING:
    import pandas as pd


def read_table(source: "File | pd.DataFrame", fields: Fields, options: ReadSettings) -> Table:
    """The columns for `fields`, from any supported file or a data frame."""
    if not isinstance(source, File):
        return read_frame(source, fields, options)
    with source.open() as stream:
        start = stream.read(4)
    if start == b"PAR1":
        return read_parquet(source, fields, options)
    if start == b"PK\x03\x04":
        from ratinglab.data.reading.workbook import read_workbook  # openpyxl is slow to import

        return read_workbook(source.name, source.read(lines=False), fields, options)
    if start == b"\xd0\xcf\x11\xe0":
        raise UserError(f"{source.name} is an old or encrypted workbook: save it as xlsx or CSV")

    text, encoding = _decode(source, options)
    data = text.encode()
    del text
    if data[:1000].count(0) > len(data[:1000]) / 10:
        raise UserError(
            f"{source.name} is not text, Parquet or xlsx; if it is UTF-16 without a byte-order "
            f"mark, {options.advice('encoding=utf-16-le')}"
        )
    if re.match(rb"\s*(\[\s*)?\{\s*[\"'}]|\s*\[\s*\]\s*$", data[:1000]):
        return read_json(source.name, data, fields, options)
    return read_delimited(source.name, data, encoding, fields, options)


def _decode(file: File, options: ReadSettings) -> tuple[str, str]:
    """A file's text, and the name of its encoding."""
    data = file.read(lines=True)
    if options.encoding is None:
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
        return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    try:
        return data.decode(options.encoding).removeprefix("\ufeff"), options.encoding
    except UnicodeError as error:
        raise UserError(
            f"{options.prefix}encoding={options.encoding}: {file.name}: {error}"
        ) from None
