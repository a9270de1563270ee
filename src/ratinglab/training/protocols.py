"""Which rows of a fold train, stop and score a model, under each protocol."""

import time

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.prepared import Prepared, Role
from ratinglab.data.rows import Floats, Rows
from ratinglab.models.base import SolvedModel
from ratinglab.training.fit import fit
from ratinglab.training.recipe import Recipe
from ratinglab.training.results import DivergedError, Errors, FoldResult
from ratinglab.training.scale import Scale


def evaluate_fold(recipe: Recipe, data: Prepared, fold: int) -> FoldResult:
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

    try:
        fitted = fit(recipe, training, Scale(*data.scale), monitored)
    except DivergedError as error:
        return FoldResult(error.history, diverged=str(error))

    predicted = fitted.predictor.predict(scored.user, scored.item, clip=heldout)
    scores = Errors.between(predicted, scored.rating)._asdict()
    if fitted.best_epoch:
        if validation:
            best = fitted.history[fitted.best_epoch - 1]
            scores |= {"val_mae": best.monitored_mae, "val_rmse": best.monitored_rmse}
        scores |= {"best_epoch": fitted.best_epoch, "epochs": len(fitted.history)}
    scores |= {
        "trained": len(training),
        "scored": len(scored),
        "cold": int(np.sum(~fitted.predictor.known(scored.user, scored.item))),
        "seconds": time.perf_counter() - started,
    }
    return FoldResult(fitted.history, scores, _error_sums(scored, predicted))


def _error_sums(scored: Rows, predicted: Floats) -> NDArray[np.float64]:
    error = predicted.astype(np.float64) - scored.rating
    sides = (scored.user, scored.n_users), (scored.item, scored.n_items)
    return np.array(
        [
            np.concatenate([np.bincount(ids, values, n) for ids, n in sides])
            for values in (None, np.abs(error), np.square(error))
        ]
    )
