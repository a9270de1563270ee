import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from ratinglab.data.prepared import Role
from ratinglab.data.settings import SplitSettings
from ratinglab.data.splits import assign_roles

SIZES = st.lists(st.integers(1, 60), min_size=1, max_size=30).map(np.array)
SEEDS = st.integers(0, 2**64)
quick = settings(derandomize=True, deadline=None, max_examples=100)


def users_of(sizes):
    return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)


def per_user(user, chosen):
    return np.bincount(user, weights=chosen)


@quick
@given(SIZES, st.integers(2, 12), st.floats(0.01, 0.9), SEEDS)
def test_folds_are_disjoint_complete_and_even(sizes, folds, share, seed):
    user = users_of(sizes)
    roles = assign_roles(user, None, SplitSettings(folds=folds, validation=share, seed=seed))
    scored = roles == Role.TEST
    assert (scored.sum(axis=0) == 1).all()
    assert np.ptp(scored.sum(axis=1)) <= 1
    assert (np.ptp([per_user(user, fold) for fold in scored], axis=0) <= 1).all()
    for fold in roles:
        rest = per_user(user, fold != Role.TEST)
        assert (abs(per_user(user, fold == Role.VALIDATION) - share * rest) < 1.001).all()
        assert (per_user(user, fold == Role.TRAIN)[rest > 0] > 0).all()


@quick
@given(SIZES, SEEDS, st.sampled_from(["holdout", "temporal"]))
def test_each_user_goes_65_15_20(sizes, seed, name):
    user = users_of(sizes)
    (roles,) = assign_roles(user, np.arange(len(user)) % 7.0, SplitSettings(name=name, seed=seed))
    assert (abs(per_user(user, roles == Role.TEST) - 0.2 * sizes) <= 0.5).all()
    assert (abs(per_user(user, roles == Role.VALIDATION) - 0.15 * sizes) < 1).all()
    assert (per_user(user, roles == Role.TRAIN) > 0).all()


@quick
@given(SIZES, SEEDS, st.integers(2, 1000))
def test_temporal_never_trains_on_a_users_future(sizes, seed, moments):
    user = users_of(sizes)
    time = np.random.default_rng(seed).integers(-moments, moments, len(user)).astype(float)
    (roles,) = assign_roles(user, time, SplitSettings(name="temporal", seed=seed))
    for one in range(len(sizes)):
        in_order_of_role = time[user == one][np.lexsort((time[user == one], roles[user == one]))]
        assert (np.diff(in_order_of_role) >= 0).all()


@pytest.mark.parametrize("name", ["kfold", "holdout"])
def test_the_seed_decides_the_split(name):
    user = users_of([20] * 10)
    first, again, other = (
        assign_roles(user, None, SplitSettings(name=name, seed=seed)) for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).mean() > 0.3


def test_under_temporal_the_seed_only_orders_equal_times():
    user = users_of([17] * 10)

    def split(time, seed):
        return assign_roles(user, time, SplitSettings(name="temporal", seed=seed))

    assert (split(np.arange(170.0), 1) == split(np.arange(170.0), 2)).all()
    assert (split(np.zeros(170), 1) != split(np.zeros(170), 2)).any()


def test_a_rows_place_says_nothing_of_its_fold():
    roles = assign_roles(users_of([7] * 3000), None, SplitSettings())
    fold, place = (roles == Role.TEST).argmax(axis=0), np.arange(21_000) % 7
    assert stats.chi2_contingency(stats.contingency.crosstab(fold, place).count).pvalue > 0.01


def test_folds_validate_on_different_rows_and_small_users_contribute():
    validation = assign_roles(users_of([5] * 100), None, SplitSettings()) == Role.VALIDATION
    assert validation.sum(axis=1).tolist() == [40] * 5
    assert validation.sum(axis=0).max() == 1


@pytest.mark.parametrize(("split", "short"), [("kfold", 3), ("holdout", 2), ("temporal", 2)])
def test_short_users_and_cold_rows_are_counted(desk, split, short):
    rows = [("once", 200, 3, 1), ("twice", 200, 3, 1), ("twice", 201, 3, 2)]
    rows += [("four", f"rare {n}", 4, n) for n in range(4)]
    prepared = desk.prepare(rows + desk.ordinary(), split)
    cold = 0
    for fold in range(prepared.folds):
        train, test = (prepared.rows[prepared.roles(fold) == r] for r in (Role.TRAIN, Role.TEST))
        cold += (~np.isin(test.user, train.user) | ~np.isin(test.item, train.item)).sum()
    assert prepared.counts["cold_scored"] == cold > 0
    assert prepared.counts["short_users"] == short
    assert f"{short} of 15 users have" in prepared.summary[-2]
    assert prepared.summary[-1].startswith(f"{cold} of {prepared.counts['scored']} scored ratings")
