"""From a table of cells to ratings that can be split: one for each pair, in one fixed order."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.reading.table import Table
from ratinglab.data.reading.times import Times, read_times
from ratinglab.data.rows import Rows
from ratinglab.data.scale import Scale, check_for_markers, check_within, scale_of
from ratinglab.data.settings import DatasetSettings
from ratinglab.data.sieve import Reason, Sieve
from ratinglab.data.titles import titles_in
from ratinglab.errors import UserError


@dataclass(frozen=True)
class Ratings:
    """Clean ratings, sorted by user and then by item, and the story of how they were read.

    Attributes:
        time: Only where it was asked for.
        titles: By item id, from a title column beside the ratings.
    """

    rows: Rows
    time: Times | None
    user_ids: list[str]
    item_ids: list[str]
    titles: dict[str, str]
    scale: Scale
    summary: list[str]
    counts: dict[str, int]


def clean(table: Table, dataset: DatasetSettings, *, with_times: bool = False) -> Ratings:
    if with_times and "time" not in table.cells:
        raise UserError(
            f"split=temporal needs times, and {table.name} has none ({table.columns_taken()}); "
            "set dataset.time_column=, or use split=kfold or split=holdout"
        )
    sieve = Sieve(table, dataset)
    rating = sieve.ratings()
    if dataset.scale:
        advice = "; mend it, or change dataset.scale= or dataset.not_rated="
        if dataset.name != "file":
            advice += f"; if these are not the ratings of {dataset.name}, add dataset=file"
        check_within(dataset.scale, table, rating, sieve.kept, advice)
    else:
        check_for_markers(table, rating, sieve.kept)
    rows = sieve.one_for_each_pair(rating, by_time=with_times)
    if not len(rows):
        raise UserError(f"{table.name} holds no ratings: {sieve.account()}")
    rows = _without_rare(sieve, rows, "item", dataset.min_item_ratings, Reason.RARE_ITEM)
    rows = _without_rare(sieve, rows, "user", dataset.min_user_ratings, Reason.RARE_USER)

    user, user_ids = sieve.ids["user"].renumbered(rows)
    item, item_ids = sieve.ids["item"].renumbered(rows)
    kept = Rows(user, item, rating[rows], len(user_ids), len(item_ids))
    scale = scale_of(table.name, kept.rating, dataset.scale)
    time = _times(table, rows, dataset) if with_times else None
    titles = titles_in(table, rows, item, item_ids) if dataset.titles is None else {}

    summary = [
        table.describe(),
        sieve.account(),
        f"{len(kept):,} ratings by {kept.n_users:,} users of {kept.n_items:,} items, on a scale of "
        f"{scale[0]:g} to {scale[1]:g} ({'declared' if dataset.scale else 'as found'})",
    ]
    if (low := scale[0]) in (0, -1) and not (dataset.scale or dataset.not_rated):
        summary.append(
            f"{low:g} is taken as a rating ({np.count_nonzero(kept.rating == low):,} rows); "
            f"if it means not rated, set dataset.not_rated={low:g}"
        )
    counts = {
        "rows_read": len(table),
        "ratings": len(kept),
        "users": kept.n_users,
        "items": kept.n_items,
        **{f"dropped_{reason.name.lower()}": count for reason, count in sieve.dropped.items()},
    }
    return Ratings(kept, time, user_ids, item_ids, titles, scale, summary, counts)


def _without_rare(
    sieve: Sieve, rows: NDArray[np.intp], field: str, minimum: int | None, reason: Reason
) -> NDArray[np.intp]:
    if not minimum:
        return rows
    codes = sieve.ids[field].codes[rows]
    sizes = np.bincount(codes)
    if sizes.max() < minimum:
        raise UserError(
            f"dataset.min_{field}_ratings={minimum} leaves nothing of {sieve.table.name}: "
            f"no {field} has more than {sizes.max():,} ({sieve.table.columns_taken()})"
        )
    rare = (sizes < minimum)[codes]
    sieve.drop(reason, rows[rare])
    return rows[~rare]


def _times(table: Table, rows: NDArray[np.intp], dataset: DatasetSettings) -> Times:
    time = read_times(table, rows, dataset)
    if (missing := ~np.isfinite(time)).any():
        complaint = (
            f"is no time, and split=temporal needs one in every row ({missing.sum():,} lack it)"
        )
        raise table.fault(rows[missing].min(), "time", complaint)
    if time.min() == time.max():
        raise table.fault(
            rows.min(), "time", "is the time of every row, so split=temporal cannot order them"
        )
    return time
