"""Predictions and recommendations as a file, a stream of CSV, or a table on a terminal."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from ratinglab.report.formats.text import inert, one_line
from ratinglab.serving.destination import PARQUET, replacing

_NEEDS_QUOTES = r'[",\r\n]'


def write(blocks: Iterable[pd.DataFrame], file: Path | None) -> None:
    """Write one block at a time, to `file` or else to standard output. There is at least one."""
    if file is None:
        if sys.stdout.isatty():
            sys.stdout.writelines(_for_the_eye(blocks))
        else:
            sys.stdout.flush()
            _csv(blocks, sys.stdout.buffer)
        return
    with replacing(file) as draft, draft.open("wb") as stream:
        (_parquet if file.suffix.lower() == PARQUET else _csv)(blocks, stream)


def _csv(blocks: Iterable[pd.DataFrame], stream: IO[bytes]) -> None:
    """A title that a spreadsheet would take for a formula gets an apostrophe. An id never does."""
    for number, block in enumerate(blocks):
        if number == 0:
            stream.write(f"{','.join(block.columns)}\n".encode())
        if "title" in block:
            codes, titles = block["title"].factorize()
            block = block.assign(title=pd.Index(titles).map(inert).take(codes))
        table = _arrow(block)
        texts = (pc.unique(column) for column in table.columns if column.type == pa.string())
        # Arrow quotes either all text or none, and plain lines suit line-based tools better.
        odd = any(pc.any(pc.match_substring_regex(t, _NEEDS_QUOTES)).as_py() for t in texts)
        options = pyarrow.csv.WriteOptions(
            include_header=False, quoting_style="needed" if odd else "none"
        )
        pyarrow.csv.write_csv(table, stream, options)


def _parquet(blocks: Iterable[pd.DataFrame], stream: IO[bytes]) -> None:
    tables = map(_arrow, blocks)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(stream, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _arrow(block: pd.DataFrame) -> pa.Table:
    """With one type of text, whatever the version of pandas and however few the rows."""
    text = {"user", "item", "title"}
    return pa.table(
        {key: pa.array(block[key], pa.string() if key in text else None) for key in block}
    )


def _for_the_eye(blocks: Iterable[pd.DataFrame]) -> Iterator[str]:
    for block in blocks:
        cells = block.assign(
            prediction=block["prediction"].map("{:.2f}".format),
            known=block["known"].map({True: "yes", False: "no"}),
        )
        # Titles go last, where their lengths and scripts cannot put the other columns out of line.
        names = sorted(cells.columns, key=lambda name: name == "title")
        columns = [[name, *(one_line(str(cell)) for cell in cells[name])] for name in names]
        widths = [max(map(len, column)) for column in columns]
        for row in zip(*columns, strict=True):
            yield "  ".join(map(str.ljust, row, widths)).rstrip() + "\n"
