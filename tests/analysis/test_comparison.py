"""Tables, pairing and confounds on simulated sweeps."""

import random

import numpy as np
import pandas as pd
import pytest
from analysis.simulated import (
    ACTIVATIONS,
    QUICK,
    by_rate,
    compared,
    grid,
    paper,
    sweep,
    user_errors,
)
from scipy import stats

from ratinglab.errors import UserError

PAIR = {"activation": ["relu", "selu"]}
SETTING = ["optimizer", "lr", "momentum", "dropout_level"]


def relu_costs(amount):
    return lambda settings: amount * (settings["activation"] == "relu")


def only_contrast(comparison):
    ((contrast,),) = [panel.contrasts for c in comparison.cohorts for panel in c.panels]
    return contrast


@pytest.mark.parametrize("metric", ["mae", "rmse"])
def test_the_summary_equals_one_recomputed_from_the_fold_table(metric):
    trials = sweep(paper(model=["single", "double"]), lambda s: by_rate(s) / 50)
    comparison = compared(trials, metric=metric)
    assert len(comparison.trials) == 288 * 5
    for model, rows in comparison.trials.groupby("model"):
        wide = rows.pivot_table(metric, SETTING, "activation")
        summary = comparison.summary.set_index(["model", "activation"]).loc[model]
        expected = wide.agg(["count", "min", "max", "mean", "var"])[ACTIVATIONS].T
        assert np.allclose(summary[["n", "min", "max", "mean", "variance"]], expected, atol=1e-13)
        assert summary.index[summary["best"]].item() == wide.mean().idxmin() == "selu"
        raw = {name: stats.wilcoxon(wide[name], wide["selu"]).pvalue for name in ("relu", "elu")}
        assert stats.wilcoxon(wide["relu"], wide["elu"]).pvalue > 2 * max(raw.values())
        for name, times in zip(sorted(raw, key=raw.get), (3, 2), strict=True):
            row = summary.loc[name]
            assert row["p_value"] == pytest.approx(raw[name])
            assert row["p_holm"] == pytest.approx(max(times * raw[name], 3 * min(raw.values())))
            assert row["difference"] == pytest.approx((wide[name] - wide["selu"]).mean())
            assert row["variance_ratio"] == pytest.approx(wide[name].var() / wide["selu"].var())
            assert (row["unit"], row["pairs"]) == ("setting", 48)


def test_nothing_depends_on_the_order_of_the_runs():
    trials = sweep(grid(QUICK), by_rate)
    shuffled = random.Random(0).sample(trials, len(trials))
    for table in ("trials", "summary", "pairs", "shares"):
        first, second = (getattr(compared(order), table) for order in (trials, shuffled))
        pd.testing.assert_frame_equal(first, second)


def test_a_planted_confound_is_named_and_vanishes_like_for_like():
    (panel,) = compared(sweep(paper(), by_rate)).cohorts[0].panels
    swept = panel.against_best["relu"]
    assert swept.verdict == "worse"
    assert swept.variance_ratio.low > 10
    assert {c.key: c.pairs for c in swept.confounds} == {
        "dropout.rate": 32,
        "activation.dropout_kind": 32,  # it does nothing without dropout
        "activation.init": 48,
        "activation.l2": 48,
    }
    fair = panel.fairer(swept)
    assert (fair.pairs, fair.verdict, fair.agreement) == (16, "unclear", {"dropout.rate": ("0.0",)})
    assert fair.difference.low < 0 < fair.difference.high
    assert fair.variance_ratio.low < 1 < fair.variance_ratio.high
    assert {c.key for c in fair.confounds} == {"activation.init", "activation.l2"}
    assert [c.confounds for c in panel.contrasts if "selu" not in (c.group, c.against)] == [()]


def test_like_for_like_says_that_only_trials_without_dropout_agree_on_its_kind():
    matched = grid(QUICK | PAIR | {"dropout": [0.0, 0.05, 0.1]})
    (panel,) = compared(sweep(matched)).cohorts[0].panels
    (fair,) = panel.like_for_like
    assert (fair.pairs, fair.agreement) == (3, {"dropout.rate": ("0.0",)})


def test_a_real_effect_survives_like_for_like():
    (panel,) = (
        compared(sweep(paper(), lambda s: by_rate(s) + relu_costs(0.01)(s))).cohorts[0].panels
    )
    fair = panel.fairer(panel.against_best["relu"])
    assert fair.verdict == "worse"
    assert fair.difference.low < 0.01 < fair.difference.high


def test_like_for_like_pairs_a_follow_up_by_rate_whatever_its_level_is_called():
    axes = {"optimizer": QUICK["optimizer"], "activation.dropout_kind": ["alpha"]}
    first = grid(PAIR | axes | {"dropout": ["low", "high"]})
    follow_up = grid({"activation": ["relu"], "dropout": [0.05, 0.1]} | axes)
    (panel,) = compared(sweep(first + follow_up, by_rate)).cohorts[0].panels
    (fair,) = panel.like_for_like
    assert (fair.pairs, fair.agreement) == (6, {"dropout.rate": ("0.05", "0.1")})
    assert abs(fair.difference.value) < 0.002


def test_with_no_effect_false_positives_stay_near_the_nominal_rate():
    # Each model is an independent replicate, in which only the learning rate matters.
    axes = {"model": range(200), "activation": ACTIVATIONS, "optimizer.lr": range(1, 13)}
    trials = sweep(grid(axes), lambda s: 0.01 * float(s["optimizer.lr"]), folds=1)
    panels = compared(trials).cohorts[0].panels
    raw = np.mean([c.test.p_value < 0.05 for panel in panels for c in panel.contrasts])
    claims = np.mean([any(c.p_holm < 0.05 for c in p.against_best.values()) for p in panels])
    naive = np.mean([any(c.test.p_value < 0.05 for c in p.against_best.values()) for p in panels])
    assert 0.025 < raw < 0.07
    assert 0.01 < claims < 0.07 < naive


def test_one_configuration_a_side_is_paired_by_user_id():
    trials = sweep(grid(PAIR), relu_costs(0.003), noise=0.0005)
    users = user_errors(trials)
    relu, selu = (users[t.facts["run_id"]].sort_values("id").reset_index() for t in trials)
    for metric, gaps in [("mae", relu.mae - selu.mae), ("rmse", relu.mse**0.5 - selu.mse**0.5)]:
        comparison = compared(trials, metric=metric, users=users)
        contrast = only_contrast(comparison)
        assert (contrast.unit, contrast.pairs, contrast.picked) == ("user", 200, False)
        assert contrast.test.p_value == pytest.approx(stats.wilcoxon(gaps).pvalue)
        assert np.isnan(contrast.variance_ratio.value)
        folds = comparison.trials.query("activation == 'relu'")[metric]
        row = comparison.summary.iloc[0]
        assert (row["over"], row["n"], row["variance"]) == ("folds", 5, pytest.approx(folds.var()))


@pytest.mark.parametrize(
    ("rates", "seeds", "unit", "pairs"),
    [(1, 8, "seed", 8), (2, 8, "seed", 8), (3, 2, "setting", 3), (6, 10, "setting", 6)],
)
def test_seeds_and_settings_are_never_multiplied_into_pairs(rates, seeds, unit, pairs):
    typed = grid(PAIR | {"optimizer.lr": range(1, rates + 1), "seed": range(seeds)})
    contrast = only_contrast(compared(sweep(typed, relu_costs(0.02))))
    assert (contrast.unit, contrast.pairs, contrast.unpaired) == (unit, pairs, 0)


def test_optimizers_are_paired_on_shared_rates_and_averaged_over_the_others():
    pairs = compared(sweep(paper(), by_rate), "optimizer").pairs
    found = {frozenset([r.group, r.against]): (r.pairs, r.confounds) for r in pairs.itertuples()}
    assert found == {
        frozenset(["adam", "rmsprop"]): (45, ""),
        frozenset(["adam", "sgd"]): (9, "optimizer.lr"),
        frozenset(["rmsprop", "sgd"]): (9, "optimizer.lr"),
    }


def test_a_nested_setting_is_compared_within_its_parent():
    trials = sweep(paper(), lambda s: float(s.get("optimizer.momentum", 0)) / 10)
    summary = compared(trials, "optimizer.momentum").summary
    assert list(summary["group"]) == ["0.0", "0.2", "0.5", "", ""]
    assert list(summary["pairs"].dropna()) == [18, 18]
    assert summary["difference"][2] == pytest.approx(0.05, abs=0.001)


@pytest.mark.parametrize("by", ["dropout", "dropout.rate"])
def test_the_rate_does_not_confound_its_own_level(by):
    pairs = compared(sweep(grid(QUICK), by_rate), by).pairs
    assert "dropout" not in " ".join(pairs["confounds"]).replace("dropout_kind", "")


def test_diverging_at_the_hard_settings_does_not_make_a_group_the_best():
    def effect(settings):
        rate = float(settings["optimizer.lr"])
        lost = settings["activation"] == "relu" and rate > 7
        return "diverged" if lost else 0.05 * rate + relu_costs(0.01)(settings)

    comparison = compared(sweep(grid(PAIR | {"optimizer.lr": range(1, 11)}), effect))
    relu, selu = comparison.summary.to_dict("records")
    assert relu["mean"] < selu["mean"]
    assert selu["best"]
    assert (relu["n"], relu["diverged"], relu["pairs"], relu["verdict"]) == (7, 3, 7, "worse")
    assert list(comparison.unfinished["lr"]) == ["8", "9", "10"]


def test_a_stray_run_does_not_break_the_grids_pairs():
    stray = {"activation": "relu", "activation.init": "he"}
    contrast = only_contrast(compared(sweep([*grid(QUICK | PAIR), stray], by_rate)))
    assert (contrast.pairs, contrast.unpaired) == (9, 1)


def test_a_grid_built_by_several_commands_pairs_as_one_would():
    inits = [
        {"activation": "relu", "activation.init": "lecun"},
        {"activation": "selu", "activation.init": "normal"},
    ]
    contrast = only_contrast(compared(sweep(grid(PAIR) + inits)))
    assert (contrast.pairs, [c.key for c in contrast.confounds]) == (2, ["activation.l2"])


def test_an_edited_default_is_a_factor_if_both_groups_have_it_and_else_a_confound():
    typed, short = grid(QUICK | {"activation": ["relu", "elu"]}), {"train.epochs": "5"}
    both = only_contrast(compared(sweep(typed) + sweep(typed, defaults=short)))
    assert (both.pairs, both.confounds) == (18, ())
    one = only_contrast(compared(sweep(typed[:9]) + sweep(typed[9:], defaults=short)))
    assert (one.pairs, [c.key for c in one.confounds]) == (9, ["train.epochs"])


def test_searches_and_baselines_are_compared_by_their_best_trials():
    rates = np.random.default_rng(0).random(30)
    typed = grid({"model": ["mlp"], "optimizer.lr": rates, "train.epochs": [10, 11]})
    rivals = [
        [{"model": "bias"}],
        grid({"model": ["mf"], "optimizer.lr": [2], "train.epochs": [10, 11]}),
    ]
    for rival in rivals:
        trials = sweep(typed, lambda s: float(s["optimizer.lr"])) + sweep(rival, lambda s: 0.1)
        contrast = only_contrast(compared(trials, users=user_errors(trials)))
        assert (contrast.unit, contrast.picked, contrast.against) == ("user", True, "mlp")
        assert contrast.difference.value == pytest.approx(0.1 - rates.min(), abs=0.01)


@pytest.mark.parametrize(
    "other",
    [
        {"data_digest": "e" * 32},
        {"split_digest": "e" * 32},
        {"code_digest": "e" * 32},
        {"defaults": {"protocol": "paper"}},
    ],
)
def test_unlike_runs_are_never_pooled(other):
    comparison = compared(sweep(grid(QUICK)) + sweep(grid(QUICK), lambda s: 0.2, **other))
    assert len({cohort.label for cohort in comparison.cohorts}) == 2
    assert list(comparison.summary["n"]) == [9] * 6
    assert comparison.summary["variance"].max() < 1e-5


def test_two_versions_of_a_users_model_are_two_models():
    typed = grid(QUICK | {"model": ["mine"]})
    summary = compared(
        sweep(typed, model_digest="a" * 32) + sweep(typed, model_digest="b" * 32)
    ).summary
    assert summary.groupby("model")["n"].sum().to_dict() == {
        "mine@aaaaaaaa": 27,
        "mine@bbbbbbbb": 27,
    }


def test_the_best_trial_is_chosen_by_validation_score():
    trials = sweep(grid(QUICK))
    by_validation = min(trials, key=lambda trial: trial.metrics["val_mae"])
    assert by_validation is not min(trials, key=lambda trial: trial.metrics["mae"])
    assert compared(trials).cohorts[0].best == by_validation.digest


@pytest.mark.parametrize(
    ("axes", "by"),
    [
        (QUICK | {"model": ["single", "double"]}, "activation"),
        ({"model": ["single", "double"], "optimizer": ["sgd", "adam"]}, "model"),
        ({"train.epochs": [1, 2], "seed": [1, 2]}, "train.epochs"),
        ({"model": ["bias"]}, "model"),
    ],
)
def test_by_defaults_to_what_varies(axes, by):
    assert compared(sweep(grid(axes))).cohorts[0].by == by


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("activaton", "did you mean activation"),
        ("protocol", "not comparable"),
        ("split.seed", "not comparable"),
        ("optimizer.lr", "21 values"),
    ],
)
def test_a_bad_by_is_refused(by, message):
    with pytest.raises(UserError, match=message):
        compared(sweep(grid({"optimizer.lr": range(21)})), by)


@pytest.mark.parametrize("within", ["dropout", "optimizer", "seed"])
def test_within_gives_the_tables_that_each_value_would_get_alone(within):
    trials = sweep(grid(QUICK | {"seed": [0, 1]}), by_rate)
    summary = compared(trials, within=within).summary
    values = {trial.settings[within] for trial in trials}
    assert summary["within"].nunique() == len(values)
    for value in values:
        alone = compared([trial for trial in trials if trial.settings[within] == value]).summary
        part = summary[summary["within"] == f"model=single_mean {within}={value}"]
        pd.testing.assert_frame_equal(
            part.drop(columns="within").reset_index(drop=True), alone.drop(columns="within")
        )


def test_within_keeps_parents_apart_and_trials_that_lack_the_setting():
    summary = compared(sweep(paper()), within="optimizer.momentum").summary
    sizes = summary[summary["group"] == "selu"].set_index("within")["n"].to_dict()
    assert sizes == {
        "model=single_mean optimizer=adam": 15,
        "model=single_mean optimizer=rmsprop": 15,
        **{f"model=single_mean optimizer=sgd optimizer.momentum={m}": 6 for m in (0.0, 0.2, 0.5)},
    }


def test_the_default_by_is_not_the_setting_of_within():
    summary = compared(sweep(grid(QUICK)), within="activation").summary
    assert (set(summary["by"]), len(summary)) == ({"optimizer"}, 9)


@pytest.mark.parametrize(
    ("within", "message"),
    [
        ("activation", "must name different settings"),
        ("protocol", "not comparable; leave out within="),
        ("optimiser", "within=.*did you mean optimizer"),
        ("optimizer.lr", "21 values, and at most 20"),
    ],
)
def test_a_bad_within_is_refused(within, message):
    with pytest.raises(UserError, match=message):
        compared(sweep(grid({"optimizer.lr": range(21)})), "activation", within=within)


def test_labels_name_the_file_and_what_differs():
    trials = []
    for number, (path, seed) in enumerate([("in/a.csv", "0"), ("b.csv", "0"), ("b.csv", "1")]):
        data = {"dataset": "file", "dataset.path": path, "split.seed": seed}
        trials += sweep(grid(QUICK), defaults=data, split_digest=str(number) * 32)
    assert [cohort.label for cohort in compared(trials).cohorts] == [
        "a.csv, protocol heldout",
        "b.csv, protocol heldout, split.seed=0",
        "b.csv, protocol heldout, split.seed=1",
    ]
