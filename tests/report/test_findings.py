"""What the report says, for sweeps whose truth is known."""

import io
from dataclasses import replace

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
from rich.console import Console
from scipy.stats import wilcoxon

from ratinglab.report.blocks import Finding
from ratinglab.report.experiment import Report

TWINS = {"activation": ["relu", "elu"]}


def answers(comparison):
    blocks = [b for section in Report("x", comparison).document.sections for b in section.blocks]
    return {block.question: block.answer for block in blocks if isinstance(block, Finding)}


def printed(comparison, width=100):
    console = Console(file=io.StringIO(), width=width)
    Report("x", comparison).show(console)
    return " ".join(console.file.getvalue().split())


def test_a_confounded_win_is_called_one_beside_its_p_value():
    comparison = compared(sweep(paper(), by_rate))
    found = answers(comparison)
    assert found["Best activation"] == found["Safest activation"] == "selu, but confounded"
    assert found["What matters most"] == "dropout"
    assert "dropout=none" in found["Best setting"]
    assert found["Confounds"] == (
        "activation is confounded with dropout rate, dropout kind, "
        "initialisation and dense-layer L2"
    )
    relu = comparison.summary.iloc[0]
    text = printed(comparison, width=40)  # too narrow for the table, which must not be cut
    assert f"{relu['variance']:.2e} {relu['p_value']:.2e} {relu['p_holm']:.2e} confounded" in text
    assert "Paired by setting: 48 pairs. The settings of a grid are not independent" in text
    assert "like for like, over 16 settings with dropout.rate=0.0" in text


def test_the_best_need_not_be_the_safest():
    def effect(settings):
        if settings["activation"] == "elu":
            return 0.03
        return 0.1 if settings["optimizer.lr"] == "0" else 0.0

    found = answers(compared(sweep(grid(TWINS | {"optimizer.lr": range(30)}), effect)))
    assert (found["Best activation"], found["Safest activation"]) == ("relu", "elu")
    assert found["Confounds"] == "None found"


def test_a_group_that_diverged_is_not_the_safest_and_the_loss_is_told():
    def effect(settings):
        if settings["activation"] == "elu":
            return 0.05
        return "diverged" if settings["optimizer"] == "sgd" else 0.0

    comparison = compared(sweep(grid(QUICK | TWINS), effect))
    assert answers(comparison)["Safest activation"] == "elu"
    assert answers(comparison)["Incomplete"] == "15 trials finished, 3 diverged"
    assert "best, 3 diverged" in printed(comparison)


def test_the_best_setting_names_the_value_that_did_not_diverge():
    typed = grid({"optimizer": ["sgd"], "optimizer.lr": [0.01, 1000]})
    comparison = compared(sweep(typed, lambda s: "diverged" if s["optimizer.lr"] == "1000" else 0))
    assert answers(comparison)["Best setting"] == "optimizer.lr=0.01"
    assert "1000 0 – – – – – – 1 diverged" in printed(comparison)


def test_noise_seldom_makes_a_winner():
    found = [answers(compared(sweep(grid(QUICK), seed=seed))) for seed in range(15)]
    for question in ("Best activation", "Safest activation"):
        assert sum(one[question] == "No clear winner" for one in found) >= 13
    assert all("less than the noise" in one["What matters most"] for one in found)


def test_a_winner_that_changes_with_the_model_is_said_to():
    def effect(settings):
        return 0.05 * ((settings["activation"] == "relu") == (settings["model"] == "single"))

    found = answers(compared(sweep(grid(QUICK | TWINS | {"model": ["single", "double"]}), effect)))
    assert found["Best activation"] == found["Safest activation"] == "It depends on the model"


def test_a_winner_that_changes_within_a_setting_is_said_to():
    def effect(settings):
        return 0.05 * ((settings["activation"] == "relu") == (settings["model.depth"] == "8"))

    trials = sweep(grid(QUICK | TWINS | {"model.depth": [1, 8]}), effect)
    assert answers(compared(trials))["Best activation"] == "No clear winner"
    divided = compared(trials, within="model.depth")
    found = answers(divided)
    assert found["Best activation"] == found["Safest activation"] == "It depends on the model.depth"
    assert "model.depth=1: relu has a mean" in printed(divided)
    assert "model.depth=8: elu has a mean" in printed(divided)


def test_identical_series_show_no_difference():
    comparison = compared(sweep(grid(QUICK | TWINS), by_rate, noise=0))
    assert answers(comparison)["Best activation"] == "No difference"
    assert "1.0000 1.0000 no difference" in printed(comparison)


@pytest.mark.parametrize("axes", [{"optimizer.lr": range(5)}, {"seed": range(5)}, {}])
def test_five_pairs_that_favour_one_side_cannot_reach_significance(axes):
    comparison = compared(sweep(grid(TWINS | axes), lambda s: 0.1 * (s["activation"] == "relu")))
    assert comparison.summary["p_value"][0] == 0.0625
    assert answers(comparison)["Best activation"] == "Too few pairs to tell"
    assert "5 pairs cannot reach 0.05: the smallest possible p is 0.0625" in printed(comparison)


def test_three_trials_say_what_they_cannot_show():
    trials = sweep(
        grid({"activation": ACTIVATIONS}), lambda s: 0.05 * (s["activation"] == "selu"), 1e-5
    )
    comparison = compared(trials, users=user_errors(trials))
    assert answers(comparison)["Best activation"] == "relu or elu as fitted here, but confounded"
    assert answers(comparison)["Safest activation"] == "Cannot be told"
    text = printed(comparison)
    assert "with the variance over folds" in text
    assert "5 pairs of folds cannot reach 0.05" in text
    assert (
        "Paired by user: 200 pairs. This speaks of these fitted models, not of other seeds" in text
    )


def test_a_best_chosen_on_the_scored_rows_is_called_optimistic():
    assert "optimistic" in printed(compared(sweep(grid(QUICK | {"protocol": ["paper"]}))))
    assert "optimistic" not in printed(compared(sweep(grid(QUICK))))


def test_a_rare_cause_of_failure_is_shown_among_many_of_another():
    trials = sweep(paper(), lambda s: "diverged") + sweep([{"model": "zz"}], lambda s: "failed")
    text = printed(compared(trials))
    assert "it failed" in text
    assert "And 133 more, in unfinished.csv" in text


@pytest.mark.parametrize(("handicap", "best"), [(-0.05, "bias"), (0.05, "single")])
def test_a_model_without_a_validation_score_can_be_the_best(handicap, best):
    trials = sweep(grid({"model": ["single"], "seed": [0, 1]}))
    (solved,) = sweep(grid({"model": ["bias"]}), lambda settings: handicap)
    scores = {key: solved.metrics[key] for key in ("mae", "rmse")}
    comparison = compared([*trials, replace(solved, metrics=scores)])
    assert f"model={best}" in answers(comparison)["Best setting"]
    assert "somewhat optimistic" in printed(comparison)


def test_too_few_seeds_still_get_the_test_over_users():
    trials = sweep(grid(TWINS | {"seed": range(3)}), lambda s: 0.1 * (s["activation"] == "relu"))
    users = user_errors(trials)
    comparison = compared(trials, users=users)
    assert comparison.summary["p_value"][0] == 0.25
    answer = answers(comparison)["Best activation"]
    assert answer == "Too few pairs to tell. Over users: elu as fitted here"
    assert "A verdict takes at least 6 settings or seeds" in printed(comparison)

    relu, elu = (
        sum(
            users[trial.facts["run_id"]].set_index("id")["mae"].sort_index() / 3
            for trial in trials
            if trial.settings["activation"] == name
        )
        for name in ("relu", "elu")
    )
    (contrast,) = comparison.cohorts[0].panels[0].over_users
    assert contrast.difference.value == pytest.approx((relu - elu).mean())
    assert contrast.test.p_value == pytest.approx(wilcoxon(relu, elu).pvalue, rel=0.05)
