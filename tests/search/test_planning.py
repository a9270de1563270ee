"""From a command line and YAML files to searches. Nothing is trained here."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import PROJECT

from ratinglab.analysis.search.space import Range
from ratinglab.commands.tune import planned
from ratinglab.config.search_space import refined
from ratinglab.errors import UserError
from ratinglab.workspace import Workspace

quick = settings(derandomize=True, deadline=None, max_examples=50, database=None)


def searches(arguments, folder=PROJECT):
    found = planned(arguments.split(), Workspace(folder)).searches
    return {search.definition.model: search for search in found}


def space(arguments, folder=PROJECT):
    (search,) = searches(arguments, folder).values()
    return {key: str(dimension) for key, dimension in search.definition.space.items()}


@pytest.mark.parametrize("model", sorted(f.stem for f in PROJECT.glob("conf/model/*.yaml")))
def test_every_model_ships_a_space_that_holds_its_defaults(model):
    search = searches(f"model={model}")[model]
    assert len(search.definition.space) >= 2
    assert set(search.defaults) == set(search.definition.space)
    assert search.probes[0].split.name == "holdout"


def test_the_anime_study_is_the_posts():
    found = searches("study=anime")
    assert list(found) == ["mf", "mlp", "bias", "bayes_mf"]
    shared = {"optimizer.lr", "train.epochs", "train.batch_size", "train.clip", "train.l2"}
    shared |= {"model.embedding", "dropout"}
    assert set(found["mf"].definition.space) == shared
    assert set(found["mlp"].definition.space) == shared | {"model.depth"}
    assert found["mlp"].definition.space["model.depth"].samples == [0, 1, 2, 3]
    assert not any(trial.recipe.model.biases for trial in found["mf"].probes)
    assert {trial.recipe.activation.name for trial in found["mlp"].probes} == {"relu"}
    for search in found["mf"], found["mlp"]:
        ends = {k: (one.samples[0], one.samples[-1]) for k, one in search.definition.space.items()}
        assert ends["train.epochs"] == (10, 15)
        assert ends["train.batch_size"] == (64, 2048)
        assert ends["model.embedding"] == (100, 500)
        assert (search.budget.trials, search.budget.finalists) == (200, 10)
        trial = search.probes[0]
        assert (trial.recipe.optimizer.name, trial.recipe.train.schedule) == ("adamw", "linear")
        assert (trial.dataset.min_item_ratings, trial.dataset.min_user_ratings) == (100, 100)
        assert (trial.split.validation, trial.split.test) == (0.15, 0.2)


def test_the_sample_study_inherits_the_rest_and_the_command_line_overrides_both():
    found = searches("study=anime_sample trials=3 model=mf,bias dropout=0")
    assert [search.budget.trials for search in found.values()] == [3, 3]
    trial = found["mf"].probes[0]
    assert (trial.dataset.min_user_ratings, trial.recipe.model.biases) == (20, False)
    assert "dropout" not in found["mf"].definition.space


def test_a_value_fixes_a_list_offers_and_bounds_make_a_range():
    found = space("model=mf dropout=0.1 optimizer=adam,sgd train.l2={low:0.01,high:0.2,log:true}")
    assert "dropout" not in found
    assert found["optimizer"] == "adam, sgd"
    assert found["train.l2"] == "0.01 to 0.2 (log)"


def test_a_setting_that_cannot_act_is_not_searched():
    assert "activation" not in space("model=mf activation=relu,selu")


def test_a_space_in_the_workspace_can_be_named(tmp_path):
    (tmp_path / "conf/search").mkdir(parents=True)
    (tmp_path / "conf/search/mine.yaml").write_text("train.epochs: {low: 2, high: 9}\ndropout: 0.1")
    (search,) = searches("model=mf search=mine", tmp_path).values()
    assert search.definition.space == {"train.epochs": Range(low=2, high=9, whole=True)}
    assert search.build({"train.epochs": 5}).recipe.dropout == 0.1


def test_ranges_of_sizes_become_short_ladders():
    sizes = "model.embedding={low:100,high:500} train.batch_size={low:64,high:2048,log:true}"
    found = space(f"model=mf {sizes}")
    assert found["model.embedding"] == "100, 200, 300, 400, 500"
    assert found["train.batch_size"] == "64, 128, 256, 512, 1024, 2048"


@quick
@given(low=st.integers(1, 5000), width=st.integers(1, 10**6), log=st.booleans())
def test_any_ladder_has_at_most_eight_whole_rungs_and_both_ends(low, width, log):
    bounds = Range(low=low, high=low + width, log=log)
    rungs = refined(bounds, lambda value: False, compiled=True).samples
    assert (rungs[0], rungs[-1]) == (low, low + width)
    assert len(rungs) <= 8
    assert all(type(rung) is int for rung in rungs)


@quick
@given(low=st.floats(-1e3, 1e3), width=st.floats(1e-6, 1e3), share=st.floats(0, 1))
def test_rounding_a_value_keeps_it_in_its_range_and_near_its_place(low, width, share):
    value = Range(low=low, high=low + width).value(low + share * width)
    assert low <= value <= low + width
    assert value == pytest.approx(low + share * width, abs=0.05 * width)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trials=0", "trials=0: must be greater than or equal to 1"),
        ("minutes=soon", "minutes=soon"),
        ("trials=3,4", "trials takes one value"),
        ("metric=mse", "metric=mse: must be 'mae' or 'rmse'"),
        ("trails=3", "unknown key 'trails'"),
        ("search=mff", "did you mean mf"),
        ("protocol=paper", "protocol=paper has none"),
        ("train.l2={low:1,high:0.1}", "low=1 must be below high=0.1"),
        ("train.l2={low:0,high:1,log:true}", "must start above 0"),
        ("train.l2={low:0,hi:1}", "train.l2.high= is required"),
        ("dropout={low:0,high:2}", "dropout=2"),
        ("model.embeding=4,8", "did you mean model.embedding"),
        ("split.seed={low:0,high:9}", "split.seed cannot be searched"),
        ("hydra/launcher=ray", "this machine's cores only"),
    ],
)
def test_a_mistake_is_named_in_one_line(arguments, message):
    with pytest.raises(UserError, match=message) as caught:
        searches(f"model=mf {arguments}")
    assert "\n" not in str(caught.value)


def test_folds_come_with_a_warning():
    (notice,) = planned(["model=bias", "split=kfold"], Workspace(PROJECT)).sweep.notices
    assert "optimistic" in notice
