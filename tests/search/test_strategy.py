"""Proposing, pruning and importance, on objectives whose answers are known."""

import math

import numpy as np
import pytest

from ratinglab.analysis.search.history import Attempt, Definition, History, Step
from ratinglab.analysis.search.importance import importances
from ratinglab.analysis.search.space import Choice, Range
from ratinglab.sweep.search.proposer import Proposer
from ratinglab.sweep.search.pruning import Bar, Curve
from ratinglab.training.recipe import Train
from ratinglab.training.results import Epoch

SPACE = {
    "lr": Range(low=1e-5, high=1, log=True),
    "idle": Range(low=0, high=1),
    "kind": Choice.of(["a", "b"]),
}
DEFINITION = Definition(model="m", metric="rmse", prune=True, space=SPACE, fixed={})


def distance(point):
    return abs(math.log10(point["lr"]) + 4)


def searched(seed, trials=40):
    """Only `lr` matters: it is best at 1e-4, and diverges above 0.1."""
    proposer, attempts = Proposer(DEFINITION, {"lr": 0.05}, seed), []
    for number in range(1, trials + 1):
        step = Step(number=number, point=next(proposer.proposals(number)), trial=str(number))
        if step.point["lr"] > 0.1:
            attempts.append(Attempt(step, "diverged"))
        else:
            attempts.append(Attempt(step, "finished", {"val_rmse": distance(step.point)}))
        proposer.learn(attempts[-1])
    return History("s", DEFINITION, attempts)


@pytest.mark.parametrize("seed", [0, 1])
def test_tpe_starts_at_the_defaults_and_closes_in_on_the_optimum(seed):
    history = searched(seed)
    assert history.attempts[0].step.point["lr"] == 0.05
    # Random draws are 1.7 decades away, on average.
    assert np.mean([distance(one.step.point) for one in history.attempts[20:]]) < 0.85
    assert history.score(history.ranked[0]) < 0.1


def test_importance_finds_the_setting_that_matters_and_needs_enough_trials():
    rng, attempts = np.random.default_rng(0), []
    for number in range(1, 81):
        point = {"lr": 10 ** rng.uniform(-5, 0), "idle": rng.random(), "kind": "ab"[number % 2]}
        step = Step(number=number, point=point, trial=str(number))
        attempts.append(Attempt(step, "finished", {"val_rmse": distance(point)}))
    shares = importances(History("s", DEFINITION, attempts))
    assert shares["lr"] > 0.8
    assert shares.sum() == pytest.approx(1)
    assert importances(History("s", DEFINITION, attempts[:15])).empty


def train(epochs=6, schedule="constant"):
    return Train(epochs=epochs, patience=epochs, batch_size=1, l2=0, schedule=schedule)


def pruned_after(bar, errors):
    history = [Epoch(0, 0, error) for error in errors]
    return next((n for n in range(1, len(errors) + 1) if bar(history[:n])), None)


FLAT = [Curve([level] * 6, 6) for level in (1.0, 1.1, 1.2, 1.3, 1.4)]


@pytest.mark.parametrize(
    ("errors", "epoch"),
    [
        ([1.21] * 6, 2),  # behind the median, once the first third is over
        ([9, 1.19, 9, 9, 9, 9], None),  # its best so far counts
        ([1.2] * 6, None),
    ],
)
def test_a_trial_is_pruned_when_its_best_is_behind_the_median(errors, epoch):
    assert pruned_after(Bar.of(train(), "rmse", FLAT), errors) == epoch


def test_nothing_is_pruned_before_five_trials_have_finished():
    assert pruned_after(Bar.of(train(), "rmse", FLAT[:4]), [9] * 6) is None


def test_a_slow_starter_is_spared_while_its_kind_is_in_front():
    bar = Bar.of(train(), "rmse", [*FLAT, Curve([2, 2, 2, 1.5, 1, 0.5], 6)])
    assert pruned_after(bar, [1.9, 1.9, 1.9, 1.4, 1, 0.4]) is None
    assert pruned_after(bar, [1.9] * 6) == 4


def test_under_a_falling_rate_trials_are_compared_at_the_same_share_of_their_epochs():
    finished, half_as_fast = [Curve([6, 5, 4, 3, 2, 1], 6)] * 5, np.arange(6.4, 0.5, -0.5)
    assert pruned_after(Bar.of(train(12, "linear"), "rmse", finished), half_as_fast) is None
    assert pruned_after(Bar.of(train(12), "rmse", finished), half_as_fast) == 4
