"""Items' titles, from a file of their own or from a column beside the ratings."""

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.files import File
from ratinglab.data.reading.formats import read_table
from ratinglab.data.reading.names import TITLES
from ratinglab.data.reading.table import Column, Table
from ratinglab.data.rows import Indices
from ratinglab.data.settings import ReadSettings


class _NoSettings(ReadSettings):
    """The `dataset.*` settings describe the ratings file, so they cannot mend this one."""

    def advice(self, *settings: str) -> str:
        return "save the titles as CSV, with the columns item and title"


def read_titles(file: File) -> dict[str, str]:
    """Titles by item id. Without a header, they are the first two columns."""
    table = read_table(file, TITLES, _NoSettings())
    item, title = (Column.of(table.cells[field]) for field in TITLES.required)
    return dict(zip(item.texts(item.codes), title.texts(title.codes), strict=True))


def titles_in(
    table: Table, rows: NDArray[np.intp], item: Indices, item_ids: list[str]
) -> dict[str, str]:
    """Titles from the ratings' own table. `item` holds the item of each of its `rows`."""
    if "title" not in table.cells:
        return {}
    column = Column.of(table.cells["title"])
    codes = column.codes[rows]
    chosen = np.zeros(len(item_ids), np.int32)
    np.maximum.at(chosen, item, codes)  # the longest, whatever the order of the rows
    agreeing = (chosen[item] == codes) | column.equals("")[rows]
    if agreeing.mean() < 0.8:  # it differs from row to row: the title of a review, not of an item
        return {}
    return dict(zip(item_ids, column.texts(chosen), strict=True))
