"""Which searched settings decide whether a trial ends up among the best."""

import math
import warnings

import pandas as pd

from ratinglab.analysis.search.history import History
from ratinglab.analysis.search.space import coordinates, distributions

ENOUGH_TRIALS = 16  # so that the best quarter holds four
BEST = 0.25


def importances(history: History) -> "pd.Series[float]":
    """Shares by setting, largest first; empty if there are too few trials or settings to tell.

    This is PED-ANOVA (Watanabe et al., 2023): how far a setting's values in the best quarter of
    the trials depart from its values in all of them. It needs only a ranking, so pruned and
    diverged trials count as what they are: behind the finished ones.
    """
    space, finished = history.definition.space, history.ranked
    pruned = [attempt for attempt in history.attempts if attempt.outcome == "pruned"]
    pruned.sort(key=lambda attempt: (-attempt.step.reached, history.score(attempt)))
    diverged = [attempt for attempt in history.attempts if attempt.outcome == "diverged"]
    ranking = [*finished, *pruned, *diverged]
    if len(ranking) < ENOUGH_TRIALS or len(space) < 2 or len(finished) < math.isqrt(ENOUGH_TRIALS):
        return pd.Series(dtype=float)

    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study, known = optuna.create_study(), distributions(space)
    for rank, attempt in enumerate(ranking):
        params = coordinates(space, attempt.step.point)
        study.add_trial(optuna.trial.create_trial(value=rank, params=params, distributions=known))
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        evaluator = optuna.importance.PedAnovaImportanceEvaluator(
            target_quantile=min(BEST, len(finished) / len(ranking))
        )
    return pd.Series(optuna.importance.get_param_importances(study, evaluator=evaluator))
