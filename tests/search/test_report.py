"""The report of real searches, against figures worked out from MLflow's runs."""

import json
import shlex
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from laboratory import Lab
from report.test_page import opened
from scipy import stats
from search.searching import BIAS, DATA, TINY, scored, search, steps
from support import make_rows, write_ratings

from ratinglab.analysis.search.activity import activity_bands
from ratinglab.report.experiment import compare
from ratinglab.tracking.schema import Tag
from ratinglab.workspace import Workspace

pytestmark = pytest.mark.xdist_group("search")

TITLE = '<img src=x onerror="alert(1)"></script> $5 & 50% 日本'
ROWS = make_rows()[np.random.default_rng(0).random(1200) < np.linspace(0.5, 1.2, 1200)]
TITLED = "dataset.titles=titles.csv"


@pytest.fixture(scope="module")
def studied(tmp_path_factory, empty_database, pool):
    lab = Lab(tmp_path_factory.mktemp("studied"), pool)
    shutil.copy(empty_database, lab.folder)
    write_ratings(lab.folder, ROWS)
    titles = {"item": [f"i{n}" for n in range(40)], "title": [f"{TITLE} {n}" for n in range(40)]}
    pd.DataFrame(titles).to_csv(lab.folder / "titles.csv", index=False)
    search(lab, f"{TINY} {TITLED} trials=18 finalists=3")
    search(lab, f"{BIAS} {TITLED} trials=3 finalists=1")
    return lab


@pytest.fixture(scope="module")
def folder(studied):
    return compare(workspace=Workspace(studied.folder)).write()


def test_dvc_is_given_each_winners_losses(studied, folder):
    winners = json.loads((folder / "metrics.json").read_text())["winners"]
    assert set(winners) == {"mf", "bias"}
    rmse = winner(studied, "mf").data.metrics["rmse"]
    assert winners["mf"]["test_mse"] == pytest.approx(rmse**2, rel=1e-5)


def winner(lab, model):
    own = [run for run in scored(lab) if run.data.params["model"] == model]
    return min(own, key=lambda run: run.data.metrics["val_rmse"])


def errors(lab, model, side):
    name, run_id = f"{side}_errors.parquet", winner(lab, model).info.run_id
    return pd.read_parquet(lab.store.client.download_artifacts(run_id, name, str(lab.folder)))


def test_the_ten_best_are_listed_in_order_with_their_settings_and_losses(studied, folder):
    finished = [
        run.data
        for run in steps(studied)
        if (run.data.params["model"], run.data.tags[Tag.OUTCOME]) == ("mf", "finished")
    ]
    best = sorted(finished, key=lambda run: run.metrics["val_rmse"])[:10]
    tests = {run.data.params.get("optimizer.lr"): run.data.metrics for run in scored(studied)}
    text = (folder / "summary.md").read_text().partition("mf: the best 10 by validation")[2]
    rows = [line.strip("|").split("|") for line in text.strip("*\n").split("\n\n")[0].splitlines()]
    for place, (row, run) in enumerate(zip(rows[2:], best, strict=True)):
        _, lr, *_, validation, test, l2 = (cell.strip() for cell in row)
        assert lr == run.params["optimizer.lr"]
        assert validation == f"{run.metrics['val_rmse'] ** 2:.4f}"
        assert test == (f"{tests[lr]['rmse'] ** 2:.4f}" if place < 3 else "–")
        assert l2 == f"{run.metrics['l2_loss']:.4f}"


def test_steps_are_no_trials_and_finalists_get_no_p_value(folder):
    assert len(pd.read_csv(folder / "searches.csv")) == 21
    assert len(pd.read_csv(folder / "trials.csv")) == 4
    assert pd.read_csv(folder / "unfinished.csv").empty
    summary = pd.read_csv(folder / "summary.csv")
    assert summary.set_index("model")["n"].to_dict() == {"mf": 3, "bias": 1}
    assert summary["p_value"].isna().all()


def test_the_winners_are_paired_by_user(studied, folder):
    (duel,) = pd.read_csv(folder / "winners.csv").itertuples()
    left, right = (errors(studied, name, "user")["mse"] for name in (duel.left, duel.right))
    assert (duel.left, duel.users) == ("mf", 60)
    assert duel.difference == pytest.approx((left - right).mean())
    assert duel.left_wins == pytest.approx((left < right).mean())
    assert duel.p_value == pytest.approx(stats.wilcoxon(left, right).pvalue)


def test_the_bands_add_up_to_the_winners_test_error(studied, folder):
    groups = pd.read_csv(folder / "activity.csv").groupby(["search", "side"])
    assert len(groups) == 4
    for (model, _), bands in groups:
        overall = winner(studied, model).data.metrics["rmse"] ** 2
        assert np.average(bands["mse"], weights=bands["scored"]) == pytest.approx(overall)
        assert (bands["fewest"].to_numpy()[1:] > bands["most"].to_numpy()[:-1]).all()


def test_equally_active_ids_share_a_band():
    table = pd.DataFrame({"ratings": [1] * 8 + [5, 9], "scored": [1] * 9 + [3]})
    bands = activity_bands(table.assign(mse=[1.0] * 8 + [2, 6]))
    assert bands[["fewest", "most", "ids", "mse"]].to_numpy().tolist() == [
        [1, 1, 8, 1],
        [5, 9, 2, 5],
    ]


def test_hovering_over_an_item_shows_its_title_as_text(browser, studied, folder, tmp_path):
    worst = errors(studied, "mf", "item").sort_values("mse").iloc[-1]
    with opened(browser, folder, tmp_path) as page:
        assert page.locator("h2").all_inner_texts() == [
            *("Search findings", "Best trials", "The winners' errors"),
            *("How the searches went", "Search trials", "Provenance"),
        ]
        assert page.locator("figure").count() == 3
        figure = page.locator("svg[data-spots]").nth(1)
        spots = json.loads(figure.get_attribute("data-spots"))
        x, y, _ = next(spot for spot in spots if spot[2].startswith(f"{worst['title']}\n"))
        zoom = figure.bounding_box()["width"] / 720
        figure.hover(position={"x": x * zoom, "y": y * zoom})
        tip = page.locator("#tip")
        assert tip.text_content().startswith(f"{worst['title']}\nitem {worst['id']}\n")
        assert f"MSE {worst['mse']:.4f}" in tip.text_content()
        assert tip.locator("*").count() == 0


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_the_tables_compile(folder, tmp_path):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", folder / "tables.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout


def test_the_printed_command_is_the_winners_trial(studied, folder, tmp_path):
    lines = (line.strip() for line in (folder / "summary.md").read_text().splitlines())
    command = next(line for line in lines if line.startswith("ratinglab train") and "=mf" in line)
    copy = Lab(shutil.copytree(studied.folder, tmp_path / "copy"), studied.pool)
    (again,) = copy.sweep(" ".join(shlex.split(command)[2:]), base="")
    assert again.run_id == winner(studied, "mf").info.run_id


def test_a_grid_beside_searches_leaves_their_finalists_out_unless_by_is_given(studied, tmp_path):
    copy = Lab(shutil.copytree(studied.folder, tmp_path / "copy"), studied.pool)
    copy.sweep("model=bayes_mf model.sweeps=4,5 split=holdout", base=f"{DATA} {TITLED}")
    workspace = Workspace(copy.folder)
    report = compare(workspace=workspace)
    (grid,), (contest,) = report.comparison.cohorts, report.comparison.contests
    assert (grid.trials.values("model"), len(contest.entries)) == (["bayes_mf"], 2)
    names = [chart.name for chart in report.document.charts]
    assert len(names) == len(set(names))
    (together,) = compare(by="model", workspace=workspace).comparison.cohorts
    assert together.trials.values("model") == ["bayes_mf", "bias", "mf"]


def test_searches_on_other_splits_are_never_paired(lab):
    search(lab, f"{BIAS} split.seed=0,1 trials=1")
    contests = compare(workspace=Workspace(lab.folder)).comparison.contests
    assert [(len(contest.entries), contest.duels) for contest in contests] == [(1, [])] * 2
    assert contests[0].label != contests[1].label


@pytest.mark.parametrize(("offered", "warned"), [("30,60,90", True), ("0.001,2,90", False)])
def test_a_winner_at_the_end_of_its_space_is_pointed_out(lab, offered, warned):
    search(lab, f"{BIAS} model.item_l2=1 model.user_l2={offered} finalists=0")
    findings = compare(workspace=Workspace(lab.folder)).document.sections[0].blocks
    assert any("it ends at this model.user_l2" in point for point in findings[0].points) == warned
