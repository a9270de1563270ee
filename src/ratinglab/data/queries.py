"""What a trained model is asked about: pairs to score, and new users' own ratings."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ratinglab.data.files import File
from ratinglab.data.reading.formats import read_table
from ratinglab.data.reading.names import NEW_RATINGS, PAIRS
from ratinglab.data.rows import Floats, Indices
from ratinglab.data.scale import Scale, check_within
from ratinglab.data.settings import ReadSettings
from ratinglab.data.sieve import Sieve
from ratinglab.data.sources import only_table
from ratinglab.errors import UserError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Pairs:
    """Pairs in the file's order: row `r` is `user_ids[user[r]]` and `item_ids[item[r]]`."""

    user: Indices
    item: Indices
    user_ids: list[str]
    item_ids: list[str]
    summary: list[str]

    def __len__(self) -> int:
        return len(self.user)


@dataclass(frozen=True)
class UserRatings:
    """New users' ratings, one for each pair. Without a user column there are no `user_ids`."""

    user_ids: list[str] | None
    item_ids: list[str]
    rating: Floats
    summary: list[str]


def read_pairs(source: "Path | str | pd.DataFrame", options: ReadSettings | None = None) -> Pairs:
    """Read user and item pairs. None is dropped or merged; blank rows and headers are skipped."""
    options = options or ReadSettings()
    opened = _opened(source)
    sieve = Sieve(read_table(opened, PAIRS, options), options)
    kept = np.ones_like(sieve.kept)
    if isinstance(opened, File):
        kept = sieve.kept
        if any(column.equals("")[kept][-1:].any() for column in sieve.ids.values()):
            sieve.drop_totals()  # A last row with both ids is a pair, whatever they are.
    for field, column in sieve.ids.items():
        if (empty := kept & column.equals("")).any():
            raise sieve.table.fault(
                int(empty.argmax()), field, f"is empty, but must name the {field}"
            )
    (user, user_ids), (item, item_ids) = (
        (column.codes, column.values.to_pylist())
        if kept.all()
        else column.renumbered(np.flatnonzero(kept))
        for column in (sieve.ids["user"], sieve.ids["item"])
    )
    return Pairs(user, item, user_ids, item_ids, [sieve.table.describe(), sieve.account()])


def read_user_ratings(
    source: "Path | str | pd.DataFrame", scale: Scale, options: ReadSettings | None = None
) -> UserRatings:
    """Read items, ratings and any users, cleaned as a dataset is. Ratings must lie in `scale`."""
    options = options or ReadSettings()
    table = read_table(_opened(source), NEW_RATINGS, options)
    sieve = Sieve(table, options)
    rating = sieve.ratings()
    check_within(scale, table, rating, sieve.kept)
    rows = sieve.one_for_each_pair(rating)
    if not len(rows):
        raise UserError(f"{table.name} holds no ratings: {sieve.account()}")
    ids = {field: column.texts(column.codes[rows]) for field, column in sieve.ids.items()}
    summary = [table.describe(), sieve.account()]
    return UserRatings(ids.get("user"), ids["item"], rating[rows], summary)


def _opened(source: "Path | str | pd.DataFrame") -> "File | pd.DataFrame":
    if isinstance(source, Path | str):
        return only_table(Path(source).expanduser())
    if not hasattr(source, "columns"):
        raise UserError(f"expected a data frame or a file's path, got a {type(source).__name__}")
    return source
