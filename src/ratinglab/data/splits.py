"""Divide each user's ratings into training, validation and test parts.

Every split lays a user's ratings out in a ring: at random, or under `temporal` latest first. A
fold's test part is an arc of the ring, its validation part is the next arc, and the rest trains.
The test arcs of k folds cover the ring exactly once.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.prepared import Role
from ratinglab.data.rows import Indices
from ratinglab.data.settings import SplitSettings

Counts = NDArray[np.int64]


def assign_roles(
    user: Indices, time: NDArray[np.float64] | None, split: SplitSettings
) -> NDArray[np.int8]:
    """The `Role` of each row in each fold, [folds, rows]. Rows must be sorted by `user`."""
    # NumPy keeps a bit generator's raw stream the same in every release, unlike its shuffles.
    bits = np.random.PCG64(split.seed)
    sizes = np.bincount(user)
    ring = _ring_order(user, time if split.name == "temporal" else None, bits)
    # Remainders are handed on from user to user, in this order.
    turn = np.argsort(bits.random_raw(len(sizes)), kind="stable")
    if split.name == "temporal":
        turn.sort()

    roles = np.empty((split.folds or 1, len(user)), np.int8)
    start = np.zeros_like(sizes)
    pattern = np.array([Role.VALIDATION, Role.TRAIN, Role.TEST, Role.VALIDATION, Role.TRAIN])
    for fold, test in enumerate(_test_sizes(sizes, turn, split)):
        wanted = split.validation * (sizes - test if split.folds else sizes)
        spare = np.maximum(sizes - test - 1, 0)  # validation never takes a last training rating
        validation = np.minimum(_rounded_in_turn(wanted, turn), spare)
        after = sizes - start - test
        wrapped = np.maximum(validation - after, 0)
        unwrapped = validation - wrapped
        arcs = np.column_stack([wrapped, start - wrapped, test, unwrapped, after - unwrapped])
        roles[fold, ring] = np.repeat(np.tile(pattern.astype(np.int8), len(sizes)), arcs.ravel())
        start += test
    return roles


def _ring_order(
    user: Indices, time: NDArray[np.float64] | None, bits: np.random.PCG64
) -> NDArray[np.intp]:
    """Row numbers, user by user: shuffled, then latest first if there are times."""
    key = bits.random_raw(len(user))
    key >>= np.uint64(32)
    key |= np.left_shift(user, 32, dtype=np.uint64, casting="unsafe")
    order = np.argsort(key, kind="stable")
    if time is not None:
        rank = np.unique(time, return_inverse=True)[1]
        order = order[np.argsort((user.astype(np.int64) << 32) - rank[order], kind="stable")]
    return order


def _test_sizes(sizes: Counts, turn: NDArray[np.intp], split: SplitSettings) -> Iterator[Counts]:
    """For each fold, how many of each user's ratings it scores."""
    if split.folds:
        # As if dealing cards: each user carries on at the fold where the one before stopped.
        dealt = np.empty_like(sizes)
        dealt[turn] = np.cumsum(sizes[turn]) - sizes[turn]
        for fold in range(split.folds):
            yield sizes // split.folds + ((fold - dealt) % split.folds < sizes % split.folds)
    elif split.test:
        yield np.minimum(np.floor(sizes * split.test + 0.5).astype(np.int64), sizes - 1)


def _rounded_in_turn(amounts: NDArray[np.floating], turn: NDArray[np.intp]) -> Counts:
    """Round each amount up or down so that the total stays right, however small the amounts."""
    unit = 10**6
    running = np.cumsum(np.rint(amounts[turn] * unit).astype(np.int64))
    rounded = np.empty_like(running)
    rounded[turn] = np.diff((running + unit // 2) // unit, prepend=0)
    return rounded
