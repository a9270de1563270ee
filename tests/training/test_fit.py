"""Early stopping, divergence, rating scales and the two protocols."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support import make_rows, recipe

from ratinglab.data.prepared import Role
from ratinglab.training.fit import fit
from ratinglab.training.protocols import evaluate_fold
from ratinglab.training.results import DivergedError
from ratinglab.training.scale import Scale

pytestmark = pytest.mark.xdist_group("fit")

ROWS = make_rows()
ROLES = np.resize([Role.TRAIN] * 3 + [Role.VALIDATION, Role.TEST], len(ROWS))
TRAIN, VALIDATION, TEST = (
    ROWS[np.equal(ROLES, role)] for role in (Role.TRAIN, Role.VALIDATION, Role.TEST)
)
STARS = Scale(1, 5)
BASE = "train.batch_size=32 train.epochs=6"


def mae(predictor, rows, **options):
    return np.abs(predictor.predict(rows.user, rows.item, **options) - rows.rating).mean()


def evaluate(arguments, rows=ROWS, scale=(1, 5)):
    data = SimpleNamespace(rows=rows, scale=scale, roles=lambda fold: ROLES)
    return evaluate_fold(recipe(f"{BASE} {arguments}"), data, 0)


def test_all_of_101_rows_train_in_batches_of_32():
    rows = replace(ROWS[:101], user=np.arange(101, dtype="int32"), n_users=101)
    chosen = recipe(f"{BASE} train.epochs=1 dropout=high")
    first, again = fit(chosen, rows, STARS).predictor, fit(chosen, rows, STARS).predictor
    assert first.weights.table[:101, -1].all(), "every user's bias has left zero"
    np.testing.assert_array_equal(first.weights.table, again.weights.table)
    other = fit(replace(chosen, seed=1), rows, STARS).predictor
    assert not np.array_equal(first.weights.table, other.weights.table)
    repeated = first.predict(np.zeros(500, "int32"), np.full(500, rows.item[0]), clip=False)
    assert len(set(repeated)) == 1, "prediction uses no dropout"


def test_the_best_epochs_weights_are_kept_when_patience_never_runs_out():
    chosen = recipe(f"{BASE} train.patience=10 train.l2=0 optimizer.lr=0.03")
    noisy = replace(VALIDATION, rating=np.full(len(VALIDATION), 3, "float32"))
    fitted = fit(chosen, TRAIN, STARS, noisy)
    curve = [epoch.monitored_mae for epoch in fitted.history]
    assert len(curve) == 6
    assert fitted.best_epoch == np.argmin(curve) + 1 < 6
    assert mae(fitted.predictor, noisy) == pytest.approx(min(curve), abs=1e-6)
    stopped = fit(chosen, TRAIN, STARS, epochs=fitted.best_epoch).predictor
    np.testing.assert_array_equal(stopped.weights.table, fitted.predictor.weights.table)


def test_training_stops_after_patience_epochs_without_a_new_best():
    fitted = fit(recipe(f"{BASE} train.epochs=99 train.patience=3"), TRAIN, STARS, VALIDATION)
    assert len(fitted.history) == fitted.best_epoch + 3


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
def test_a_runaway_is_divergence_even_when_it_stays_finite(optimizer):
    with pytest.raises(DivergedError, match="RMSE"):
        fit(recipe(f"{BASE} optimizer={optimizer} optimizer.lr=1000"), TRAIN, STARS, VALIDATION)


@pytest.mark.parametrize(("low", "high"), [(0, 100), (-10, 10), (0, 1), (-3, -1)])
def test_every_scale_trains_as_well_as_one_to_five(low, high):
    unit = (high - low) / 4
    moved = replace(ROWS, rating=(ROWS.rating - 1) * np.float32(unit) + low)
    there = evaluate("activation=relu", moved, (low, high)).scores["mae"]
    assert there / unit == pytest.approx(evaluate("activation=relu").scores["mae"], abs=1e-4)


def test_heldout_training_cannot_tell_what_the_scored_ratings_are():
    flipped = replace(ROWS, rating=np.where(ROLES == Role.TEST, 6 - ROWS.rating, ROWS.rating))
    plain, changed = evaluate(""), evaluate("", flipped)
    assert plain.history == changed.history
    assert plain.scores["val_mae"] == changed.scores["val_mae"]
    assert plain.scores["mae"] < changed.scores["mae"] - 0.3
    assert plain.scores["trained"] == len(TRAIN)


def test_paper_trains_on_all_other_rows_and_reports_the_scored_folds_lowest_unclipped_mae():
    result = evaluate("protocol=paper optimizer.lr=0.03")
    assert result.scores["trained"] == len(TRAIN) + len(VALIDATION)
    assert result.scores["mae"] == min(epoch.monitored_mae for epoch in result.history)
    assert "val_mae" not in result.scores
    rest = ROWS[np.not_equal(ROLES, Role.TEST)]
    predictor = fit(recipe(f"{BASE} protocol=paper optimizer.lr=0.03"), rest, STARS, TEST).predictor
    assert result.scores["mae"] == pytest.approx(mae(predictor, TEST, clip=False), abs=1e-6)
    assert result.scores["mae"] > mae(predictor, TEST) + 1e-4


def test_ids_seen_only_in_the_scored_fold_are_counted():
    item = np.where((ROLES == Role.TEST) & (ROWS.user < 3), ROWS.n_items, ROWS.item)
    rows = replace(ROWS, item=item.astype("int32"), n_items=ROWS.n_items + 1)
    assert evaluate("", rows).scores["cold"] == 12
