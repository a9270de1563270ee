"""The files of a report, and the folder that holds them."""

import csv
import io
import json
import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest
from analysis.simulated import QUICK, compared, grid, sweep
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image
from rich.console import Console

from ratinglab.errors import UserError
from ratinglab.report.experiment import Report
from ratinglab.report.folder import MANIFEST, default_folder, write_folder
from ratinglab.report.formats import data
from ratinglab.report.formats.latex import latex
from ratinglab.workspace import Workspace

needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="pdflatex or pdftotext is not on PATH",
)


def typeset(source, folder):
    (folder / "main.tex").write_text(source)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "main.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    text = subprocess.check_output(["pdftotext", "-layout", "main.pdf", "-"], cwd=folder, text=True)
    return text, done.stdout


def test_the_tables_have_the_promised_columns_and_are_not_rounded(written):
    report, folder = written
    trials, summary = (pd.read_csv(folder / f"{name}.csv") for name in ("trials", "summary"))
    assert ",".join(trials.columns).startswith(
        "run_id,dataset,protocol,model,activation,optimizer,lr,momentum,dropout_level,dropout,"
        "fold,mae,rmse,"
    )
    assert ",".join(summary.columns).startswith(
        "dataset,protocol,model,activation,n,min,max,mean,variance,p_value,p_holm,"
    )
    assert len(trials) == 26 * 5
    assert set(trials.query("dropout_level == 'high'")["dropout"]) == {0.1, 0.5}
    assert list(summary["variance"]) == pytest.approx(
        list(report.comparison.summary["variance"]), rel=1e-12, abs=0
    )
    assert list(pd.read_csv(folder / "unfinished.csv")["name"]) == ["relu sgd high"]


def test_every_figure_is_there_as_png_and_svg(written):
    _, folder = written
    for name in ("settings", "differences", "shares", "learning-curves"):
        with Image.open(folder / f"{name}.png") as image:
            assert len(image.getcolors(1 << 20)) > 100
            shape = image.width / image.height
        *_, width, height = (
            ElementTree.parse(folder / f"{name}.svg").getroot().get("viewBox").split()
        )
        assert float(width) / float(height) == pytest.approx(shape, rel=0.01)
        assert f"({name}.png)" in (folder / "summary.md").read_text()


def test_metrics_depend_on_the_scores_alone():
    first, second = (compared(sweep(grid(QUICK), command=command)) for command in "ab")
    assert data.metrics(first) == data.metrics(second)
    found = json.loads(data.metrics(first))
    assert found["mae"]["relu"]["variance"] == pytest.approx(first.summary["variance"][0], rel=1e-5)
    assert found["best"]["val_mae"] == pytest.approx(first.source.runs["val_mae"].min(), rel=1e-5)


def test_a_report_is_written_when_every_trial_diverged(tmp_path):
    Report("lost", compared(sweep(grid(QUICK), lambda s: "diverged"))).write(tmp_path)
    assert json.loads((tmp_path / "metrics.json").read_text())["trials"]["diverged"] == 27
    assert pd.read_csv(tmp_path / "trials.csv").empty
    assert list(pd.read_csv(tmp_path / "summary.csv")["diverged"]) == [9, 9, 9]
    assert "nothing to compare" in (tmp_path / "report.html").read_text()


def test_the_figures_of_unlike_runs_do_not_overwrite_each_other():
    trials = sweep(grid(QUICK)) + sweep(grid(QUICK), code_digest="e" * 32)
    names = [chart.name for chart in Report("x", compared(trials)).document.charts]
    assert len(set(names)) == len(names) == 6


@needs_latex
def test_the_latex_compiles_alone_and_inside_a_paper(written, tmp_path):
    report, folder = written
    shutil.copy(folder / "tables.tex", tmp_path)
    text, log = typeset((folder / "tables.tex").read_text(), tmp_path)
    assert f"{report.comparison.summary['variance'][0]:.2e}" in text
    assert "Overfull" not in log
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    text, _ = typeset(preamble + r"\input{tables}Afterword\end{document}", tmp_path)
    assert "Afterword" in text
    assert "like for like" in text


@needs_latex
def test_long_and_many_tables_lose_no_row_in_latex(tmp_path):
    trials = sweep(grid({"model": range(30), "activation": ["relu", "elu"]}), folds=1)
    for version in range(14):
        trials += sweep(grid(QUICK | {"optimizer": ["sgd"]}), code_digest=f"{version:08}")
    text, log = typeset(latex(Report("x", compared(trials)).document), tmp_path)
    assert "too large" not in log
    assert text.count("model=29") == 2
    assert text.count("Shares of the variance") == 15


@needs_latex
def test_users_text_stays_text_in_latex(hostile, tmp_path):
    _, folder, _ = hostile
    text, _ = typeset((folder / "tables.tex").read_text(), tmp_path)
    for shown in ("<script>x</script>", "=1+1", "50% & a", r"[b]$\x{#|"):  # _ is drawn as a rule
        assert shown in text


def test_users_text_stays_text_in_spreadsheets(hostile):
    _, folder, _ = hostile
    for path in folder.glob("*.csv"):
        cells = {cell for row in csv.reader(io.StringIO(path.read_text())) for cell in row}
        assert not any(cell.startswith("=") for cell in cells)
    assert {"'=1+1", "50% & a_b"} <= set(pd.read_csv(folder / "trials.csv")["model"])
    texts = ["-1", "-1e-05", "-1+1", "@x", "+x", "\t=x", " =x", "a\r=x"]
    rows = csv.reader(io.StringIO(data.csv(pd.DataFrame({"=a": texts})), newline=""))
    assert [cell for (cell,) in rows] == [
        "'=a",
        *texts[:2],
        *(f"'{t}" for t in texts[2:-1]),
        "a\r=x",
    ]


def test_users_text_stays_text_in_markdown_and_the_terminal(hostile):
    report, folder, texts = hostile
    tokens = MarkdownIt().enable("table").parse((folder / "summary.md").read_text())
    inline = [child for token in tokens for child in token.children or []]
    assert not any(token.type.startswith("html") for token in tokens + inline)
    assert set(texts[:4]) <= {token.content for token in inline}
    console = Console(file=io.StringIO())
    report.show(console)
    assert all(text in console.file.getvalue() for text in texts[:4])
    assert "\x1b" not in console.file.getvalue()


@settings(derandomize=True, max_examples=100)
@given(st.text("./\\ a\0:é", min_size=1), st.text("./\\ a\0:é", min_size=1))
@example("..", "/etc")
@example("a" * 300, "a" * 301)
def test_any_experiment_name_gives_its_own_folder_inside_reports(first, second):
    workspace = Workspace()
    ours, theirs = (default_folder(workspace, name) for name in (first, second))
    assert ours.resolve().parent == workspace.reports.resolve()
    assert len(ours.name.encode()) < 256
    assert (ours == theirs) == (first == second)


def test_a_new_report_removes_the_old_ones_files_and_no_others(tmp_path):
    folder = tmp_path / "out"
    write_folder(folder, {"a.csv": b"old", "stale.png": b"old"}, own=False)
    for path in (folder / "notes.txt", tmp_path / "outside.txt"):
        path.write_text("mine")
    listed = {"format": 1, "files": ["a.csv", "stale.png", "../outside.txt"]}
    (folder / MANIFEST).write_text(json.dumps(listed))
    write_folder(folder, {"a.csv": b"new"}, own=False)
    assert {path.name for path in folder.iterdir()} == {"a.csv", "notes.txt", MANIFEST}
    assert (folder / "a.csv").read_bytes() == b"new"
    assert (tmp_path / "outside.txt").exists()


def test_a_users_file_is_not_overwritten(tmp_path):
    (tmp_path / "summary.md").write_text("mine")
    with pytest.raises(UserError, match="no part of an earlier report"):
        Report("x", compared(sweep([{}], lambda s: "failed"))).write(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(("manifest", "message"), [('{"format": 2}', "newer"), ("[", "damaged")])
def test_a_manifest_that_cannot_be_trusted_is_refused(tmp_path, manifest, message):
    (tmp_path / MANIFEST).write_text(manifest)
    with pytest.raises(UserError, match=message):
        write_folder(tmp_path, {}, own=True)
