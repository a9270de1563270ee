"""Which rows of a fold train, stop and score a model, under each protocol."""

import time
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.prepared import Role
from ratinglab.data.rows import Floats, Rows
from ratinglab.models.base import SolvedModel, Weights
from ratinglab.training.fit import Watcher, fit
from ratinglab.training.recipe import Recipe
from ratinglab.training.results import DivergedError, Epoch, Errors, FoldResult
from ratinglab.training.scale import Scale


class Folds(Protocol):
    """What fitting needs of a split dataset."""

    @property
    def rows(self) -> Rows: ...

    @property
    def scale(self) -> tuple[float, float]: ...

    def roles(self, fold: int) -> NDArray[np.int8]: ...


def evaluate_fold(recipe: Recipe, data: Folds, fold: int) -> FoldResult:
    """Fit on one fold (counted from 0) and score its held-out rows."""
    started = time.perf_counter()
    roles, heldout = data.roles(fold), recipe.protocol == "heldout"
    scored = data.rows[roles == Role.TEST]
    validation = None
    if isinstance(recipe.model, SolvedModel):
        training, monitored = data.rows[roles != Role.TEST], None
    elif heldout:
        training = data.rows[roles == Role.TRAIN]
        monitored = validation = data.rows[roles == Role.VALIDATION]
    else:
        training, monitored = data.rows[roles != Role.TEST], scored

    scale = Scale(*data.scale)
    try:
        fitted = fit(recipe, training, scale, monitored)
    except DivergedError as error:
        return FoldResult(error.history, diverged=str(error))

    predicted = fitted.predictor.predict(scored.user, scored.item, clip=heldout)
    scores = Errors.between(predicted, scored.rating)._asdict()
    if fitted.best_epoch:
        if validation:
            best = fitted.history[fitted.best_epoch - 1]
            scores |= {"val_mae": best.monitored_mae, "val_rmse": best.monitored_rmse}
        scores |= {"best_epoch": fitted.best_epoch, "epochs": len(fitted.history)}
        scores["l2_loss"] = l2_loss(recipe, fitted.predictor.weights, training, scale)
    scores |= {
        "trained": len(training),
        "scored": len(scored),
        "cold": int(np.sum(~fitted.predictor.known(scored.user, scored.item))),
        "seconds": time.perf_counter() - started,
    }
    return FoldResult(fitted.history, scores, _error_sums(scored, predicted))


def validate_fold(recipe: Recipe, data: Folds, fold: int, behind: Watcher) -> FoldResult:
    """Fit on one fold's training part and score its validation part. The test part is not read.

    `behind` sees the history after each epoch, and returns True to prune the fit.
    """
    ticks, pruned = [time.perf_counter()], False

    def watcher(history: list[Epoch]) -> bool:
        nonlocal pruned
        ticks.append(time.perf_counter())
        return (pruned := behind(history))

    roles, scale = data.roles(fold), Scale(*data.scale)
    training, validation = data.rows[roles == Role.TRAIN], data.rows[roles == Role.VALIDATION]
    try:
        fitted = fit(recipe, training, scale, validation, watcher=watcher)
    except DivergedError as error:
        return FoldResult(error.history, diverged=str(error))

    predicted = fitted.predictor.predict(validation.user, validation.item)
    errors = Errors.between(predicted, validation.rating)
    scores = {"val_mae": errors.mae, "val_rmse": errors.rmse}
    if fitted.best_epoch:
        scores["best_epoch"] = fitted.best_epoch
        scores["l2_loss"] = l2_loss(recipe, fitted.predictor.weights, training, scale)
        # What the first epoch took beyond a later one.
        laps = np.diff(ticks)
        scores["compile_seconds"] = float(laps[0] - laps.min()) if len(laps) else 0.0
    scores["seconds"] = time.perf_counter() - ticks[0]
    return FoldResult(fitted.history, scores, pruned=pruned)


def l2_loss(recipe: Recipe, weights: Weights, training: Rows, scale: Scale) -> float:
    """The L2 terms of the loss over all training rows, in the units of the ratings' own MSE."""
    squares = np.einsum("ij,ij->i", weights.table, weights.table).astype(np.float64)
    if recipe.protocol == "paper":
        table = squares.sum()
    else:
        table = squares[training.user].mean() + squares[training.n_users :][training.item].mean()
    dense = sum(np.square(array).sum(dtype=np.float64) for array in weights.dense.values())
    penalty = recipe.train.l2 if recipe.train else 0.0
    return float((penalty * table + recipe.activation.l2 * dense) * scale.unit**2)


def _error_sums(scored: Rows, predicted: Floats) -> NDArray[np.float64]:
    error = predicted.astype(np.float64) - scored.rating
    sides = (scored.user, scored.n_users), (scored.item, scored.n_items)
    return np.array(
        [
            np.concatenate([np.bincount(ids, values, n) for ids, n in sides])
            for values in (None, np.abs(error), np.square(error))
        ]
    )
