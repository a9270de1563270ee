"""The steps from a file or data frame to a prepared folder's contents: read, clean, split."""

import html
from typing import TYPE_CHECKING

import pyarrow as pa

from ratinglab.data.cleaning import clean
from ratinglab.data.coverage import check_dense_enough, describe_split
from ratinglab.data.files import File
from ratinglab.data.prepared import Contents
from ratinglab.data.reading.formats import read_table
from ratinglab.data.reading.names import RATINGS
from ratinglab.data.settings import DatasetSettings, SplitSettings
from ratinglab.data.sources import Source
from ratinglab.data.splits import assign_roles
from ratinglab.data.titles import read_titles
from ratinglab.digest import digest_of
from ratinglab.errors import UserError

if TYPE_CHECKING:
    import pandas as pd


def from_source(source: Source, dataset: DatasetSettings, split: SplitSettings) -> Contents:
    file = source.ratings
    origin = source.origin if source.official and not dataset.path else file.path.name
    copy = dataset.name != "file" and not source.official
    contents = _build(
        file, source.titles, dataset, split, name=source.name, origin=origin, copy=copy
    )
    source.check_unchanged()
    return contents


def from_frame(
    frame: "pd.DataFrame", titles: File | None, dataset: DatasetSettings, split: SplitSettings
) -> Contents:
    return _build(frame, titles, dataset, split, name="frame", origin="DataFrame", copy=False)


def _build(
    source: "File | pd.DataFrame",
    titles_file: File | None,
    dataset: DatasetSettings,
    split: SplitSettings,
    *,
    name: str,
    origin: str,
    copy: bool,
) -> Contents:
    table = read_table(source, RATINGS, dataset)
    ratings = clean(table, dataset, with_times=split.name == "temporal")
    rows, file = ratings.rows, table.name
    check_dense_enough(rows, file, table.columns_taken())
    del table
    pa.default_memory_pool().release_unused()

    roles = assign_roles(rows.user, ratings.time, split)
    split_lines, split_counts = describe_split(rows, roles, split, file)
    titles, title_lines = _titles(titles_file, ratings.titles, ratings.item_ids, dataset)
    arrays = {"user": rows.user, "item": rows.item, "rating": rows.rating}
    texts = {"user_ids": ratings.user_ids, "item_ids": ratings.item_ids}
    data_digest = digest_of(*arrays.values(), *texts.values(), ratings.scale)
    notice = (
        f"This copy could not be matched to the official {name} by checksum, "
        f"so it is used under its own digest, {data_digest[:8]}; if these are other ratings, "
        "add dataset=file"
    )
    facts = {
        "name": name,
        "source": origin,
        "data_digest": data_digest,
        "split_digest": digest_of(data_digest, roles),
        "scale": ratings.scale,
        "folds": len(roles),
        "summary": [*ratings.summary, *[notice] * copy, *title_lines, *split_lines],
        "counts": ratings.counts | split_counts,
    }
    return Contents(
        arrays | {"roles": roles}, texts | ({"titles": titles} if any(titles) else {}), facts
    )


def _titles(
    file: File | None, known: dict[str, str], item_ids: list[str], dataset: DatasetSettings
) -> tuple[list[str], list[str]]:
    """A title for each item, and what the summary says of them."""
    if file:
        try:
            known = read_titles(file)
        except UserError as error:
            if dataset.titles:
                raise
            return [], [f"No titles: {error}"]  # a file that nobody asked for stops nothing
    elif not known:
        return [], []
    titles = [known.get(item, "") for item in item_ids]
    if dataset.name == "anime":  # its titles were scraped, and still hold &#039; and the like
        titles = [html.unescape(title) for title in titles]
    place = file.name if file else "the title column"
    return titles, [f"Titles for {sum(map(bool, titles)):,} of {len(titles):,} items, from {place}"]
