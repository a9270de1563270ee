"""Parquet files and data frames, whose columns come with names and types."""

from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet

from ratinglab.data.files import File, check_size
from ratinglab.data.reading.layout import Layout, named_layout
from ratinglab.data.reading.names import Fields
from ratinglab.data.reading.table import Table
from ratinglab.data.settings import ReadSettings
from ratinglab.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

FRAME = "the data frame"


def read_parquet(file: File, fields: Fields, options: ReadSettings) -> Table:
    try:
        with file.open() as stream:
            parquet = pyarrow.parquet.ParquetFile(stream, pre_buffer=False)
            check_size(file.name, rows=parquet.metadata.num_rows)
            names = parquet.schema_arrow.names
            layout = named_layout(file.name, names, fields, options)
            wanted = {field: names[at] for field, at in layout.columns.items()}
            batches, size = [], 0
            for batch in parquet.iter_batches(columns=list(wanted.values()), use_threads=False):
                check_size(file.name, size=(size := size + batch.nbytes))
                batch.validate(full=True)  # a damaged file may hold text that is not UTF-8
                batches.append(batch)
        schema = pa.schema(parquet.schema_arrow.field(name) for name in wanted.values())
        cells = {
            field: pa.chunked_array([batch[name] for batch in batches], schema.field(name).type)
            for field, name in wanted.items()
        }
    except (pa.ArrowException, KeyError, UnicodeError) as error:
        raise UserError(
            f"cannot read {file.name} as Parquet: {str(error).splitlines()[0]}"
        ) from None
    return _table(file.name, "Parquet", layout, cells)


def read_frame(frame: "pd.DataFrame", fields: Fields, options: ReadSettings) -> Table:
    """Read a data frame. The named levels of its index count as columns."""
    check_size(FRAME, rows=len(frame))
    if levels := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(levels)
    layout = named_layout(FRAME, [str(name) for name in frame.columns], fields, options)
    cells = {}
    for field, at in layout.columns.items():
        column = frame.iloc[:, at]
        if column.dtype == "category" and column.cat.categories.dtype == object:
            column = column.astype(object)
        if column.dtype == object:  # it may mix numbers and text
            column = column.astype("string")
        cells[field] = pa.table({field: column})[field]
    return _table(FRAME, "pandas", layout, cells)


def _table(name: str, form: str, layout: Layout, cells: dict[str, pa.ChunkedArray]) -> Table:
    for field, column in cells.items():
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        stored_as_is = pa.types.is_primitive(kind) and not pa.types.is_float16(kind)
        try:
            cells[field] = column.cast(kind if stored_as_is else pa.large_string())
        except pa.ArrowException:
            raise UserError(
                f"{name}, {layout.label(field)}: must hold text, numbers or times, not {kind}"
            ) from None
    return Table(name, form, layout, cells, range(1, len(cells["item"]) + 1))
