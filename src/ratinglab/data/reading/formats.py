"""Choosing a file's reader, by its content rather than its name."""

import codecs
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

_JSON = re.compile(rb"((#|//|```).*\n|\s)*(\[\s*)?\{\s*[\"'}]")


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

    data, encoding = _as_utf8(source, options)
    if data[:1000].count(0) > len(data[:1000]) / 10:
        raise UserError(
            f"{source.name} is not text, Parquet or xlsx; if it is UTF-16 without a byte-order "
            f"mark, {options.advice('encoding=utf-16-le')}"
        )
    if _JSON.match(data[:1000]):
        return read_json(source.name, data, fields, options)
    return read_delimited(source.name, data, encoding, fields, options)


def _as_utf8(file: File, options: ReadSettings) -> tuple[bytes, str]:
    """A file's text in UTF-8, and the name of the encoding that it had."""
    data = file.read(lines=True)
    if data in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        raise UserError(f"{file.name} is empty")
    if encoding := options.encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff").encode(), encoding
        except UnicodeError as error:
            raise UserError(f"{options.prefix}encoding={encoding}: {file.name}: {error}") from None
    if data.isascii():  # spares two copies of what may be a gigabyte
        return data, "utf-8"
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    return (decoded.unicode_markup or "").encode(), decoded.original_encoding or "utf-8"
