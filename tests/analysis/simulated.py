"""Sweeps with planted effects, resolved as the shipped configuration resolves them."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np
import pandas as pd

from ratinglab.analysis.comparison import compare_trials
from ratinglab.analysis.trials import Trial, Trials
from ratinglab.digest import digest_of

ACTIVATIONS = ["relu", "elu", "selu"]
LEVELS = ["none", "low", "high"]
QUICK = {"activation": ACTIVATIONS, "optimizer": ["sgd", "adam", "rmsprop"], "dropout": LEVELS}


def grid(axes):
    """What was typed for each trial of a product of axes."""
    return [dict(zip(axes, map(str, values), strict=True)) for values in product(*axes.values())]


def paper(**axes):
    """The paper's 48 settings, for each activation and each value of `axes`."""
    shared = {"activation": ACTIVATIONS, "dropout": LEVELS, **axes}
    sgd = {
        "optimizer": ["sgd"],
        "optimizer.lr": [0.01, 0.02],
        "optimizer.momentum": [0.0, 0.2, 0.5],
    }
    rates = [0.0005, 0.0007, 0.001, 0.002, 0.003]
    return grid(shared | sgd) + grid(
        shared | {"optimizer": ["adam", "rmsprop"], "optimizer.lr": rates}
    )


def resolved(typed):
    base = {"dataset": "sim", "protocol": "heldout", "model": "single_mean"} | typed
    if base["model"] == "bias":
        return base
    base = {"activation": "selu", "optimizer": "adam", "dropout": "none", "seed": "0"} | base
    selu = base["activation"] == "selu"
    rates = dict(
        zip(LEVELS, ["0.0", "0.05", "0.1"] if selu else ["0.0", "0.2", "0.5"], strict=True)
    )
    implied = {
        "activation.init": "lecun" if selu else "normal",
        "activation.dropout_kind": "alpha" if selu else "inverted",
        "activation.l2": "0.0" if selu else "0.0001",
        "dropout.rate": rates.get(base["dropout"], base["dropout"]),
        "optimizer.lr": "0.05" if base["optimizer"] == "sgd" else "0.001",
        "train.epochs": "100",
    }
    if base["optimizer"] == "sgd":
        implied["optimizer.momentum"] = "0.5"
    return implied | base


def sweep(typed, effect=lambda s: 0.0, noise=0.002, folds=5, seed=0, defaults=None, **facts):
    """Trials that score 0.7 + effect(settings) + noise. An effect that is text is the outcome."""
    rng = np.random.default_rng(seed)
    digests = {"data_digest": "d" * 32, "split_digest": "5" * 32, "code_digest": "c" * 32}
    trials = []
    for choice in typed:
        settings = resolved((defaults or {}) | choice)
        digest = digest_of(settings, facts)
        known = digests | {"run_id": digest[::-1], "name": " ".join(choice.values())} | facts
        if isinstance(planted := effect(settings), str):
            known |= {"outcome": planted, "cause": f"it {planted}"}
            trials.append(Trial(digest, settings, known, frozenset(choice)))
            continue
        mae = 0.7 + planted + rng.normal(0, noise, folds)
        scores = {"mae": mae, "rmse": 1.6 * mae - 0.2}
        if settings["protocol"] == "heldout":
            scores |= {f"val_{k}": v + rng.normal(0, noise, folds) for k, v in scores.items()}
        by_fold = {n + 1: {k: float(v[n]) for k, v in scores.items()} for n in range(folds)}
        means = {key: float(values.mean()) for key, values in scores.items()}
        known |= {"outcome": "finished"}
        trials.append(Trial(digest, settings, known, frozenset(choice), means, by_fold))
    return trials


def by_rate(settings):
    """A planted confound: the dropout rate does the harm, and the activation does nothing."""
    return 0.3 * float(settings.get("dropout.rate", 0))


@dataclass
class Details:
    users: dict = field(default_factory=dict)
    epochs: int = 0

    def user_errors(self, run_id):
        return self.users.get(run_id)

    def curve(self, run_id, name, fold):
        return pd.Series(
            {epoch: 0.7 + 0.3 / epoch for epoch in range(1, self.epochs + 1)}, dtype=float
        )


def user_errors(trials, users=200):
    """Errors by user that average to about each trial's score, each in an order of its own."""
    rng = np.random.default_rng(0)
    hardness = rng.normal(0, 0.1, users)
    tables = {}
    for trial in trials:
        mae = trial.metrics["mae"] + hardness + rng.normal(0, 0.01, users)
        table = pd.DataFrame(
            {"id": [f"0{n}" for n in range(users)], "mae": mae, "mse": 1.5 * mae**2}
        )
        tables[trial.facts["run_id"]] = table.sample(frac=1, random_state=rng)
    return tables


def compared(trials, by=None, metric="mae", within=None, **details):
    return compare_trials(Trials.of(trials, Details(**details)), by, metric, within=within)
