"""Shares of variance against cell means, and against plain least squares."""

import numpy as np
import pandas as pd
import pytest
from analysis.simulated import QUICK, by_rate, compared, grid, paper, sweep


def rough(settings):
    """An effect of everything together with everything."""
    key = [ord(letter) for name in sorted(settings) if name != "seed" for letter in settings[name]]
    return by_rate(settings) + 0.02 * np.random.default_rng(key).random()


def shares_of(trials):
    comparison = compared(trials)
    return comparison.shares.set_index("source"), comparison.trials


def means(rows, *columns):
    return rows.groupby(list(columns))["mae"].transform("mean")


def test_a_complete_nested_grid_gives_the_classical_sums_of_squares():
    table, rows = shares_of(sweep(paper(seed=[0, 1]), rough, noise=0.01))
    a, o, d, lr, m = "activation", "optimizer", "dropout_level", "lr", "momentum"
    grand = rows["mae"].mean()
    effects = {
        "activation": (means(rows, a) - grand, 2),
        "optimizer": (means(rows, o) - grand, 2),
        "optimizer.lr": (means(rows, o, lr) - means(rows, o), 9),
        "optimizer.momentum": (means(rows, o, m) - means(rows, o), 2),
        "activation × dropout": (means(rows, a, d) - means(rows, a) - means(rows, d) + grand, 4),
        "activation × optimizer": (means(rows, a, o) - means(rows, a) - means(rows, o) + grand, 4),
        "activation × optimizer.lr": (
            means(rows, a, o, lr) - means(rows, a, o) - means(rows, o, lr) + means(rows, o),
            18,
        ),
        "optimizer.lr × optimizer.momentum": (
            means(rows, o, lr, m) - means(rows, o, lr) - means(rows, o, m) + means(rows, o),
            2,
        ),
        "seeds": (means(rows, "trial") - means(rows, a, o, d, lr, m), 144),
        "folds": (rows["mae"] - means(rows, "trial"), 288 * 4),
    }
    for source, (effect, df) in effects.items():
        assert table["share"][source] == pytest.approx((effect**2).mean() / rows["mae"].var(ddof=0))
        assert table["df"][source] == df
    assert table["share"].sum() == pytest.approx(1)
    assert table["df"].sum() == len(rows) - 1
    assert "overlap" not in set(table["kind"])


def test_planted_shares_are_recovered():
    def effect(settings):
        a, b = (1 if settings[key] == "1" else -1 for key in ("train.epochs", "train.patience"))
        return 0.03 * a + 0.02 * a * b

    axes = {"train.epochs": [1, 2], "train.patience": [1, 2]} | QUICK
    table, _ = shares_of(sweep(grid(axes), effect, noise=0.01))
    planted = {"train.epochs": 9, "train.epochs × train.patience": 4, "folds": 0.8, "activation": 0}
    for source, part in planted.items():
        assert table["share"][source] == pytest.approx(part / 14, abs=0.025)


def test_an_incomplete_grid_gives_each_factor_only_what_it_alone_explains():
    typed = [t for t in grid(QUICK) if (t["activation"], t["dropout"]) != ("selu", "high")][2:]
    table, rows = shares_of(sweep(typed, rough))

    def residual(*columns):
        design = pd.get_dummies(rows[list(columns)]).to_numpy(float)
        return (rows["mae"] - design @ np.linalg.lstsq(design, rows["mae"])[0]).var()

    unique = residual("optimizer", "dropout_level") - residual(
        "optimizer", "dropout_level", "activation"
    )
    assert table["share"]["activation"] == pytest.approx(unique / rows["mae"].var())
    assert abs(table["share"]["overlap of factors"]) > 0.01
    assert table["share"].sum() == pytest.approx(1)


def test_a_baseline_without_an_activation_is_put_down_to_the_model():
    trials = sweep(grid(QUICK), noise=1e-4) + sweep([{"model": "bias"}], lambda s: 0.1, noise=1e-4)
    table, _ = shares_of(trials)
    assert table["share"]["model"] > 0.99
    assert table["df"]["activation"] == 2


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ([{}], "no setting varies"),
        (
            grid({"activation": ["relu"], "optimizer": ["sgd"], "dropout": [0, 0.1]})
            + grid({"activation": ["elu"], "optimizer": ["adam"], "dropout": [0, 0.1]}),
            "activation, optimizer never changed without another",
        ),
        ([{"optimizer.lr": str(n), "train.epochs": str(n % 3)} for n in range(30)], "a search"),
        (grid({"optimizer.lr": range(40), "train.epochs": range(40)}), "the limit is 1500"),
    ],
)
def test_what_cannot_be_split_is_said_so(typed, reason):
    shares = compared(sweep(typed, folds=1)).cohorts[0].shares
    assert shares.table.empty
    assert reason in shares.why_not
