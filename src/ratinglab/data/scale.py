"""The rating scale: checked where it was declared, and otherwise told from the ratings."""

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.reading.numbers import as_number
from ratinglab.data.reading.table import Mask, Table
from ratinglab.data.rows import Floats
from ratinglab.errors import UserError

Scale = tuple[float, float]


def check_within(scale: Scale, table: Table, rating: Floats, kept: Mask, advice: str = "") -> None:
    low, high = np.array(scale, np.float32)
    if (outside := kept & ((rating < low) | (rating > high))).any():
        complaint = f"is outside the scale {scale[0]:g} to {scale[1]:g}{advice}"
        raise table.fault(int(outside.argmax()), "rating", complaint)


def check_for_markers(table: Table, rating: Floats, kept: Mask) -> None:
    """Without a declared scale, refuse a value that seems to mean "not rated", or to be a slip."""
    values, counts = np.unique(rating[kept], return_counts=True)
    suspects = _suspects(values.astype(np.float64), counts)
    if not suspects.any():
        return

    def written(value: np.float32) -> str:  # float32 would turn 978300760 into 978300740
        return f"{as_number(table.text(int((rating == value).argmax()), 'rating')):.15g}"

    row = int((kept & np.isin(rating, values[suspects])).argmax())
    rest, number = values[~suspects], counts[values == rating[row]][0]
    raise table.fault(
        row,
        "rating",
        f"(in {number:,} of {counts.sum():,} rows) does not fit the other ratings, "
        f"{rest[0]:g} to {rest[-1]:g}; if it means not rated set "
        f"dataset.not_rated={written(rating[row])}, and if it is a rating set "
        f"dataset.scale=[{written(values[0])},{written(values[-1])}]",
    )


def scale_of(name: str, rating: Floats, declared: Scale | None) -> Scale:
    """The declared scale, or else the range of the ratings. They must not all be the same."""
    low, high = float(str(rating.min())), float(str(rating.max()))  # 0.1, not 0.10000000149
    if low == high:
        raise UserError(
            f"{name}: every rating is {low:g}, so these are clicks, not ratings, and there is "
            "nothing to predict; if the ratings are in another column, set dataset.rating_column="
        )
    return declared or (low, high)


def _suspects(values: NDArray[np.float64], counts: NDArray[np.intp]) -> Mask:
    """Which of the distinct, rising `values` stand apart from the scale that the others form."""
    index = np.arange(len(values))
    if len(values) < 2:
        return index < 0
    # Beyond a gap wider than all the rest: 99 among -10 to 10, or a timestamp among 1 to 5.
    gaps = np.diff(values)
    cut = gaps.argmax() + 1
    core = index < cut if np.abs(values).argmin() < cut else index >= cut
    margin = 1 if core.sum() > 3 else 10  # a few values say little about a scale's span
    if core.sum() > 1 and gaps.max() > margin * np.ptp(values[core]):
        return np.asarray(~core)
    # The only negative value, unless the scale is symmetric or is a few even steps through zero.
    if values[0] < 0 <= values[1] and values[0].is_integer() and values[0] != -values[-1]:
        even = len(values) <= 5 and values[1] == 0 and np.allclose(gaps, gaps[0])
        return index < (0 if even else 1)
    # A heap of zeros below a scale of a few steps that is thin at its low end.
    if values[0] == 0 and 4 <= len(values) <= 21 and counts[0] > 3 * counts[1] + 20:
        return index < (1 if counts[1] < counts[2:].max() else 0)
    return index < 0
