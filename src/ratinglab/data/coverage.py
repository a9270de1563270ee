"""How well a split covers its users and items: what is too sparse to study, and what is cold."""

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.prepared import Role
from ratinglab.data.rows import Indices, Rows
from ratinglab.data.settings import SplitSettings
from ratinglab.errors import UserError


def check_dense_enough(rows: Rows, name: str, columns: str) -> None:
    """Refuse ratings of which most could only ever be scored by the fallback."""
    for field, codes in (("user", rows.user), ("item", rows.item)):
        sizes = np.bincount(codes)
        if (single := np.count_nonzero(sizes == 1)) > len(rows) / 2:
            raise UserError(
                f"{name}: too few {field}s have enough ratings: {single:,} of {len(sizes):,} have "
                f"just one, which is most of the {len(rows):,} ratings ({columns}); keep only the "
                f"others with dataset.min_{field}_ratings=2 or more or, if the columns are wrong, "
                "set dataset.user_column= and dataset.item_column="
            )


def describe_split(
    rows: Rows, roles: NDArray[np.int8], split: SplitSettings, name: str
) -> tuple[list[str], dict[str, int]]:
    """Summary lines and counts for a split, which must have all three parts in every fold."""
    scored = cold_user = cold_item = cold = 0
    times_scored = np.zeros(rows.n_users, np.int64)
    for fold in roles:
        for role in Role:
            if not (fold == role.value).any():
                keys = "split.folds" if split.folds else "split.test"
                raise UserError(
                    f"{name}: too few users have enough ratings for split={split.name}: "
                    f"{len(rows):,} ratings by {rows.n_users:,} users leave the "
                    f"{role.name.lower()} part empty; change {keys}= or split.validation="
                )
        test, trained = rows[np.flatnonzero(fold == Role.TEST.value)], fold == Role.TRAIN.value
        new_user = ~_seen(rows.user[trained], rows.n_users)[test.user]
        new_item = ~_seen(rows.item[trained], rows.n_items)[test.item]
        times_scored += _seen(test.user, rows.n_users)
        scored += len(test)
        cold_user += int(new_user.sum())
        cold_item += int(new_item.sum())
        cold += int((new_user | new_item).sum())
    short = int(np.count_nonzero(times_scored < len(roles)))

    if split.folds:
        lines = [f"Split: {split.folds} folds within each user, seed {split.seed}"]
        fate = f"fewer than {split.folds} ratings, so are scored in only some folds"
    else:
        training, validation, _ = np.bincount(roles[0])
        how = "by time" if split.name == "temporal" else "at random"
        lines = [
            f"Split: {training:,} training, {validation:,} validation and {scored:,} test ratings, "
            f"{how} within each user, seed {split.seed}"
        ]
        fate = "too few ratings for a test part, so are not scored"
    if short:
        lines.append(f"{short:,} of {rows.n_users:,} users have {fate}")
    if cold:
        lines.append(
            f"{cold:,} of {scored:,} scored ratings ({cold / scored:.1%}) have a user "
            f"({cold_user:,}) or item ({cold_item:,}) with no training rating, and get the fallback"
        )
    counts = {
        "short_users": short,
        "scored": scored,
        "cold_scored": cold,
        "cold_user_scored": cold_user,
        "cold_item_scored": cold_item,
    }
    return lines, counts


def _seen(codes: Indices, total: int) -> NDArray[np.bool_]:
    seen = np.zeros(total, bool)
    seen[codes] = True
    return seen
