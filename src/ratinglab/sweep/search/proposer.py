"""Which settings to try next: Optuna's TPE, on a study that is rebuilt from MLflow's runs."""

from collections.abc import Iterator

import optuna
from optuna.samplers import BaseSampler, RandomSampler, TPESampler
from optuna.trial import TrialState, create_trial

from ratinglab.analysis.search.history import Attempt, Definition
from ratinglab.analysis.search.space import Point, coordinates, distributions
from ratinglab.digest import digest_of

RANDOM_TRIALS = 8  # before TPE has enough to go on
# Where TPE keeps proposing what has been tried, random draws look for what has not.
_GUIDED_DRAWS, _RANDOM_DRAWS = 3, 300


class Proposer:
    """Proposals depend only on the seed, the trial's number and the results so far.

    A search that was stopped therefore goes on as it would have.
    """

    def __init__(self, definition: Definition, defaults: Point, seed: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._definition, self._defaults, self._seed = definition, defaults, seed
        self._distributions = distributions(definition.space)
        self._study = optuna.create_study()
        self._running: dict[int, optuna.Trial] = {}

    def proposals(self, number: int) -> Iterator[Point]:
        """Points for one trial, to be drawn until one is new. The first trial has the defaults.

        TPE steers clear of the last one drawn until `learn` has its result.
        """
        space = self._definition.space
        for draw in range(_GUIDED_DRAWS + _RANDOM_DRAWS):
            self._study.sampler = self._sampler(number, draw)
            asked = self._running[number] = self._study.ask(self._distributions)
            point = {key: space[key].value(asked.params[key]) for key in space}
            yield point | self._defaults if (number, draw) == (1, 0) else point
            self._release(number)

    def learn(self, attempt: Attempt) -> None:
        """Pruned trials rank behind finished ones, by how far they came; diverged ones last."""
        self._release(attempt.step.number)
        if attempt.outcome == "failed":  # It may have been the machine's fault.
            return
        score = attempt.metrics.get(self._definition.objective)
        finished = attempt.outcome == "finished"
        trial = create_trial(
            state=TrialState.COMPLETE if finished else TrialState.PRUNED,
            value=score,
            params=coordinates(self._definition.space, attempt.step.point),
            distributions=self._distributions,
            intermediate_values={} if score is None else {attempt.step.reached: score},
        )
        self._study.add_trial(trial)

    def _release(self, number: int) -> None:
        """Results enter the study as they are stored, so the trial that was asked for is void."""
        if asked := self._running.pop(number, None):
            self._study.tell(asked, state=TrialState.FAIL)

    def _sampler(self, number: int, draw: int) -> BaseSampler:
        seed = int(digest_of(self._seed, number, draw)[:8], 16)
        if draw >= _GUIDED_DRAWS:
            return RandomSampler(seed)
        return TPESampler(n_startup_trials=RANDOM_TRIALS, multivariate=True, seed=seed)
