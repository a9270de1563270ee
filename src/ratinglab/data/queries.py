"""What a trained model is asked about: pairs to score, and a new user's own ratings."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ratinglab.data.files import File
from ratinglab.data.reading.formats import read_table
from ratinglab.data.reading.names import ONE_USER, PAIRS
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
    """One person's ratings, one for each item."""

    item_ids: list[str]
    rating: Floats
    summary: list[str]


def read_pairs(source: "Path | str | pd.DataFrame", options: ReadSettings | None = None) -> Pairs:
    """Read user and item pairs. None is dropped or merged; blank rows and headers are skipped."""
    options = options or ReadSettings()
    opened = _opened(source)
    sieve = Sieve(read_table(opened, PAIRS, options), options)
    kept = sieve.kept if isinstance(opened, File) else np.ones_like(sieve.kept)
    for field, column in sieve.ids.items():
        if (empty := kept & column.equals("")).any():
            raise sieve.table.fault(
                int(empty.argmax()), field, f"is empty, but must name the {field}"
            )
    rows = np.flatnonzero(kept)
    user, user_ids = sieve.ids["user"].renumbered(rows)
    item, item_ids = sieve.ids["item"].renumbered(rows)
    return Pairs(user, item, user_ids, item_ids, [sieve.table.describe(), sieve.account()])


def read_user_ratings(
    source: "Path | str | pd.DataFrame", scale: Scale, options: ReadSettings | None = None
) -> UserRatings:
    """Read item and rating rows, cleaned as a dataset is. They must lie within `scale`."""
    options = options or ReadSettings()
    table = read_table(_opened(source), ONE_USER, options)
    sieve = Sieve(table, options)
    rating = sieve.ratings()
    check_within(scale, table, rating, sieve.kept)
    rows = sieve.one_for_each_pair(rating)
    if not len(rows):
        raise UserError(f"{table.name} holds no ratings: {sieve.account()}")
    item = sieve.ids["item"]
    return UserRatings(
        item.texts(item.codes[rows]), rating[rows], [table.describe(), sieve.account()]
    )


def _opened(source: "Path | str | pd.DataFrame") -> "File | pd.DataFrame":
    return only_table(Path(source).expanduser()) if isinstance(source, Path | str) else source
