"""Fitting a model to training rows, with early stopping."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from ratinglab.data.rows import Rows
from ratinglab.models.base import GradientModel, SolvedModel, Weights
from ratinglab.training.engine import Engine
from ratinglab.training.fallback import Fallback
from ratinglab.training.initial import initial_weights
from ratinglab.training.predictor import Predictor
from ratinglab.training.recipe import Recipe
from ratinglab.training.results import DivergedError, Epoch, Errors
from ratinglab.training.scale import Scale

# Unclipped errors, in widths of the rating scale, that count as divergence: at any epoch, and at
# the epoch that would be kept. No prediction within the scale is wrong by more than one width.
RUNAWAY, HOPELESS = 1e4, 2.0

# Sees the history after each epoch, and returns True to stop.
Watcher = Callable[[list[Epoch]], bool]


@dataclass(frozen=True)
class Fit:
    predictor: Predictor
    history: list[Epoch] = field(default_factory=list)
    best_epoch: int | None = None  # counted from 1


def fit(
    recipe: Recipe,
    rows: Rows,
    scale: Scale,
    monitored: Rows | None = None,
    *,
    epochs: int | None = None,
    watcher: Watcher | None = None,
) -> Fit:
    """Train on `rows`, and keep the weights of the epoch that scored best on `monitored`.

    Without monitored rows, the last epoch is kept. `epochs` ends training before
    `train.epochs`, and leaves the learning rate's schedule as it is.

    Raises:
        DivergedError: The errors became non-finite or left the rating scale far behind.
    """
    model, working = recipe.model, scale.to_working(rows)
    fallback = Fallback.of(working)

    def predictor(weights: Weights) -> Predictor:
        return Predictor(model, recipe.activation.name, weights, fallback, scale, rows.n_users)

    if isinstance(model, SolvedModel):
        return Fit(predictor(model.solve(working, recipe.seed)))
    if not isinstance(model, GradientModel) or recipe.train is None:
        raise TypeError(f"{type(model).__name__} must be a GradientModel or a SolvedModel")

    start = initial_weights(model, recipe.activation.init, working, recipe.seed)
    engine, kept = Engine(recipe, working, start), start
    width = scale.high - scale.low
    history: list[Epoch] = []
    best, best_epoch = (math.inf, math.inf), 0
    for epoch in range(1, (epochs or recipe.train.epochs) + 1):
        unclipped = train_rmse = engine.epoch() * scale.unit
        weights, errors = engine.weights(), Errors(math.nan, math.nan)
        if monitored:
            predicted = predictor(weights).predict(monitored.user, monitored.item, clip=False)
            errors = Errors.between(predicted, monitored.rating)
            unclipped = errors.rmse
            if recipe.protocol == "heldout":
                errors = Errors.between(predicted.clip(*scale), monitored.rating)
        if not (train_rmse < RUNAWAY * width and unclipped < RUNAWAY * width):
            worst = unclipped if train_rmse < RUNAWAY * width else train_rmse
            raise DivergedError(f"the RMSE reached {worst:.3g} in epoch {epoch}", history)
        history.append(Epoch(train_rmse, *errors))

        # While every prediction is still clipped, only the unclipped error shows progress.
        score = getattr(errors, recipe.train.monitor), unclipped
        if not monitored or score < best:
            best, best_epoch, kept = score, epoch, weights
        if epoch - best_epoch >= recipe.train.patience or (watcher and watcher(history)):
            break
    if best[1] > HOPELESS * width:
        cause = f"the best epoch's RMSE is {best[1]:.3g}, on a scale only {width:g} wide"
        raise DivergedError(cause, history)
    return Fit(predictor(kept), history, best_epoch)
