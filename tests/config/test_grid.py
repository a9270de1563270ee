"""Command lines and studies expand to the right trials, or stop in one line."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import plan, recipe, run

from ratinglab.cli import main
from ratinglab.config.grid import TEXT_KEYS
from ratinglab.config.overrides import parse_overrides


def values(sweep, *keys):
    return [tuple(trial.params().get(key) for key in keys) for trial in sweep.trials]


def test_quick_is_the_product_of_three_axes():
    typed = plan("activation=relu,elu,selu optimizer=sgd,adam,rmsprop dropout=none,low,high")
    study = plan("study=quick")
    assert [t.config() for t in study.trials] == [t.config() for t in typed.trials]
    assert len({trial.name() for trial in study.trials}) == 27
    assert (study.experiment, typed.experiment) == ("quick", "default")
    assert set(values(study, "protocol", "model")) == {("heldout", "single_mean")}


def test_paper_is_the_published_grid():
    sweep = plan("study=paper")
    published = [("sgd", lr, m) for lr in ("0.01", "0.02") for m in ("0.0", "0.2", "0.5")]
    rates = ("0.0005", "0.0007", "0.001", "0.002", "0.003")
    published += [(name, lr, None) for name in ("adam", "rmsprop") for lr in rates]
    found = Counter(values(sweep, "optimizer", "optimizer.lr", "optimizer.momentum"))
    assert found == dict.fromkeys(published, 27)
    assert len({trial.name() for trial in sweep.trials}) == 432
    loop = "protocol", "train.epochs", "train.patience", "train.batch_size", "train.l2"
    assert set(values(sweep, *loop)) == {("paper", "100", "10", "256", "0.0001")}
    assert set(values(sweep, "activation", "activation.dropout_kind", "dropout.rate")) == {
        *((name, "inverted", rate) for name in ("relu", "elu") for rate in ("0.0", "0.2", "0.5")),
        *(("selu", "alpha", rate) for rate in ("0.0", "0.05", "0.1")),
    }


def test_matched_gives_every_activation_selus_rates():
    sweep = plan("study=matched model=single")
    assert len(sweep.trials) == 144
    assert set(values(sweep, "protocol", "dropout", "dropout.rate")) == {
        ("paper", "none", "0.0"),
        ("paper", "low", "0.05"),
        ("paper", "high", "0.1"),
    }


def test_fair_leaves_only_the_function_to_differ_and_selu_as_published():
    def recipes(arguments):
        found = [trial.params() for trial in plan(f"{arguments} model=single").trials]
        return [{key: value for key, value in one.items() if key != "activation"} for one in found]

    published = recipes("study=paper activation=selu")
    assert recipes("study=fair") == published * 3


def test_depth_tries_the_same_seven_settings_at_each_depth_and_activation():
    sweep = plan("study=depth")
    cells = Counter(values(sweep, "model.depth", "activation"))
    assert cells == {(depth, name): 7 for depth in "148" for name in ("relu", "elu", "selu")}
    keys = "optimizer", "optimizer.lr", "optimizer.momentum"
    assert len(set(values(sweep, *keys)) & set(values(plan("study=paper"), *keys))) == 7
    assert set(values(sweep, "model", "protocol", "dropout.rate")) == {("double", "heldout", "0.0")}


def test_the_command_line_overrides_any_part_of_a_study():
    narrow = "study=paper model=single activation=selu dropout=none"
    assert len(plan(f"{narrow} optimizer=adam").trials) == 5
    assert len(plan(f"{narrow} optimizer.lr=0.5").trials) == 3 + 1 + 1
    heldout = plan(f"{narrow} protocol=heldout train.epochs=2 experiment=x")
    assert set(values(heldout, "protocol", "train.epochs")) == {("heldout", "2")}
    assert heldout.experiment == "x"


def test_a_setting_that_does_not_apply_makes_no_duplicates():
    sweep = plan("optimizer=sgd,adam optimizer.momentum=0,0.5")
    assert values(sweep, "optimizer", "optimizer.momentum") == [
        ("sgd", "0.0"),
        ("sgd", "0.5"),
        ("adam", None),
    ]
    sweep = plan("model=bias activation=relu,selu")
    assert values(sweep, "activation", "optimizer", "dropout") == [(None, None, None)]
    assert sweep.notices == ["activation has no effect on model=bias"]


def test_init_and_dropout_kind_can_be_set_apart_from_the_activation():
    chosen = recipe(
        "activation=relu activation.init=lecun activation.dropout_kind=alpha dropout=0.3"
    )
    activation = chosen.activation
    assert (activation.name, activation.init, activation.dropout_kind) == ("relu", "lecun", "alpha")
    assert chosen.dropout == 0.3


def test_the_workspaces_own_files_come_first(tmp_path):
    (tmp_path / "conf" / "study").mkdir(parents=True)
    (tmp_path / "conf" / "study" / "quick.yaml").write_text("grid: {seed: [1, 2]}")
    assert values(plan("study=quick", tmp_path), "seed") == [("1",), ("2",)]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("activation=relux", ["relux", "elu, relu, selu"]),
        ("activaton=relu", ["activaton", "did you mean activation"]),
        ("train.epoch=3", ["train.epoch", "train.epochs"]),
        ("optimizer.momentum=0.5", ["optimizer=adam", "optimizer.momentum", "optimizer.lr"]),
        ("model.hiden=3 model=double", ["model.hiden", "model.hidden"]),
        ("dropout=1.5", ["dropout=1.5", "none, low, high"]),
        ("dropout=medium", ["dropout=medium", "none, low, high"]),
        ("-m optimizer.lr=0.1,-1", ["optimizer.lr=-1", "greater than 0"]),
        ("optimizer.lr=nan", ["optimizer.lr=nan"]),
        ("train.batch_size=0", ["train.batch_size=0"]),
        ("activation.init=he", ["activation.init=he", "'normal' or 'lecun'"]),
        ("split.folds=1", ["split.folds=1"]),
        ("workers=0", ["workers=0"]),
        ("activation=relu,selu", ["-m"]),
        ("study=quick", ["27", "-m"]),
        ("-m study=quick,paper", ["study takes one value"]),
        ("-m study=papr", ["papr", "paper"]),
        ("-m seed=range(0,1000) train.epochs=range(1,1000)", ["999,000", "20,000"]),
        ("-m seed=range(0,1000000000)", ["20,000"]),
        ("selu", ["KEY=VALUE", "selu"]),
        ("seed=${nothing}", ["nothing"]),
        ("model._target_=os.getcwd", ["os.getcwd", "GradientModel"]),
        ("lr=0.1", ["did you mean optimizer.lr"]),
        ("dataset.scale=1,5", ["dataset.scale=[1,5]"]),
    ],
)
def test_a_mistake_stops_in_one_line_before_anything_is_written(
    arguments, expected, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main(["train", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert all(part in line for part in expected), line
    assert not list(tmp_path.iterdir())


def test_help_lists_the_choices(tmp_path):
    assert "activation=elu,relu,selu" in run("train --help", tmp_path)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.text("01e.,-_ é/[](){}:=#ntrue", min_size=1).filter(lambda text: text == text.strip()))
def test_a_name_or_path_is_taken_as_typed(text):
    axes = parse_overrides([f"dataset.path={text}"], text=TEXT_KEYS, sweep=False)
    assert axes == {"dataset.path": [text]}
