"""Fitting a trial's recipe to all of its ratings."""

import numpy as np
import pandas as pd

from ratinglab.data.prepared import Prepared, Role
from ratinglab.errors import UserError
from ratinglab.serving.audience import Audience
from ratinglab.serving.prior import Prior
from ratinglab.serving.recommender import Recommender
from ratinglab.serving.runtime import start_tensorflow
from ratinglab.sweep.capacity import check_memory
from ratinglab.sweep.identity import Job
from ratinglab.sweep.progress import Progress, counted
from ratinglab.sweep.trial import Trial
from ratinglab.training.results import DivergedError, Epoch
from ratinglab.training.scale import Scale


def refit(trial: Trial, data: Prepared, epochs: int | None, progress: Progress) -> Recommender:
    """Train on every rating for `epochs`. Without them, the validation part finds them first."""
    check_memory(Job.of(trial, data))
    start_tensorflow()
    from ratinglab.training.fit import fit

    recipe, rows, scale = trial.recipe, data.rows, Scale(*data.scale)
    try:
        if recipe.train and epochs is None:
            progress.say("Finding the number of epochs on the validation part.")
            held = np.asarray(data.roles(0) == Role.VALIDATION)
            with progress.console.status("Training"):
                epochs = fit(recipe, rows[~held], scale, rows[held]).best_epoch
        length = f" for {counted(epochs, 'epoch')}" if epochs else ""
        progress.say(f"Fitting {trial.name()} to all {len(rows):,} ratings{length}.")
        with progress.console.status("Training") as status:

            def show(history: list[Epoch]) -> bool:
                status.update(f"Epoch {len(history)} of {epochs}")
                return False

            predictor = fit(recipe, rows, scale, epochs=epochs, watcher=show).predictor
    except DivergedError as error:
        raise UserError(f"'{trial.name()}' diverged: {error}; try a lower optimizer.lr") from None
    return Recommender(
        trained=Audience.of(data.user_ids, predictor, rows),
        item_ids=pd.Index(data.item_ids),
        titles=None if data.titles is None else pd.Index(data.titles),
        prior=Prior.of(predictor, rows),
        facts={
            "settings": trial.config(),
            "epochs": epochs,
            "ratings": len(rows),
            "data_digest": data.data_digest,
        },
    )
