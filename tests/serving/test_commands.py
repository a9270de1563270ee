"""`ratinglab predict` and `ratinglab recommend`."""

import io
import os
import pty
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.xdist_group("serving")


@pytest.fixture
def desk(study, tmp_path):
    """A folder that holds only `model`, and so no runs, ratings or settings."""
    shutil.copytree(study.exported("mf"), tmp_path / "model", ignore=lambda *_: ["ratinglab"])
    return tmp_path


def table(source):
    source = io.StringIO(source) if isinstance(source, str) else source
    return pd.read_csv(source, dtype={"user": str, "item": str, "title": str})


def test_predict_keeps_order_repeats_and_ids_and_counts_the_fallback(study, desk, command):
    pairs = pd.DataFrame(
        [
            ("16777217", "0104257"),
            ("16777216", "0104257"),
            ("16777217", "104257"),
            ("-x", "=A1"),
            ("Zoë, Z", 'say "hi"'),
            ("16777217", "0104257"),
            ("01", "1e3"),
            ("1", "1000.0"),
            ("nobody", "nothing"),
        ],
        columns=["user", "item"],
    )
    pairs[["item", "user"]].to_csv(desk / "pairs.csv", sep=";", index=False)
    said = command("predict from=model input=pairs.csv output=out/p.csv", desk).err

    found = table(desk / "out/p.csv")
    assert list(found) == ["user", "item", "prediction", "known"]
    pd.testing.assert_frame_equal(found[["user", "item"]], pairs)
    assert found["known"].tolist() == [True] * 6 + [False] * 3
    assert found["prediction"][:3].nunique() == 3
    expected = study.model("mf").predict(pairs)
    np.testing.assert_array_equal(found["prediction"].astype("float32"), expected["prediction"])
    assert "3 of 9 pairs got the fallback" in said
    assert "2 with an unknown item, and 1 more with an unknown user" in said

    assert command("predict from=model input=pairs.csv", desk).out == (
        desk / "out/p.csv"
    ).read_text(encoding="utf-8")
    command("predict from=model input=pairs.csv output=p.parquet", desk)
    pd.testing.assert_frame_equal(pd.read_parquet(desk / "p.parquet"), expected)


def test_no_pairs_give_a_header(desk, command):
    (desk / "pairs.csv").write_text("user,item\n")
    assert command("predict from=model input=pairs.csv", desk).out == "user,item,prediction,known\n"


@pytest.mark.parametrize(
    ("typed", "users"),
    [
        ("user=007", ["007"]),
        ("user=7,007,16777217", ["7", "007", "16777217"]),
        ("'user=[u9,u8]'", ["u9", "u8"]),
        ("'user=Zoë, Z'", ["Zoë, Z"]),
    ],
)
def test_recommend_takes_ids_as_typed(desk, command, typed, users):
    found = table(command(f"recommend from=model top=3 {typed}", desk).out)
    assert list(found) == ["user", "rank", "item", "title", "prediction", "known"]
    assert found["user"].tolist() == list(np.repeat(users, 3))
    assert found["known"].all()


def test_in_csv_a_title_is_no_formula_and_an_id_is_unchanged(study, desk, command):
    command("recommend from=model top=100 output=all.csv", desk)
    command("recommend from=model top=100 output=all.parquet", desk)
    found, exact = table(desk / "all.csv"), pd.read_parquet(desk / "all.parquet")
    assert len(found) == 120 * 70 - len(study.ratings)
    assert set(found["user"]) == set(study.ratings["user"])

    titles = study.ratings.set_index("item")["title"].to_dict()
    assert exact.set_index("item")["title"].to_dict() == titles
    guarded = {"104257": "'=1+1", 'say "hi"': "'@home"}
    assert found.set_index("item")["title"].to_dict() == titles | guarded


def test_a_terminal_gets_a_table(study, desk, command, monkeypatch):
    reader, writer = pty.openpty()
    with os.fdopen(writer, "w") as terminal, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", terminal)
        command("recommend from=model user=u9 top=2", desk)
    header, first, _ = os.read(reader, 4096).decode().splitlines()
    os.close(reader)
    best = study.model("mf").recommend("u9").iloc[0]
    assert header.split() == ["user", "rank", "item", "prediction", "known", "title"]
    assert first[header.index("title") :] == best["title"]
    assert f"{best['prediction']:.2f}" in first


def test_an_unknown_user_is_marked_and_named(study, desk, command):
    streams = command("recommend from=model user=u9,typo top=3", desk)
    found = table(streams.out)
    assert found["known"].tolist() == [True] * 3 + [False] * 3
    assert "1 unknown user ('typo')" in streams.err
    deviation = study.ratings["rating"] - study.ratings["rating"].mean()
    liked = deviation.groupby(study.ratings["item"]).agg(lambda d: d.sum() / (len(d) + 5))
    assert found["item"][3:].tolist() == liked.nlargest(3).index.tolist()


def test_min_ratings_leaves_rare_items_out(study, desk, command):
    counts = study.ratings["item"].value_counts()
    least = int(counts.median())
    found = table(command(f"recommend from=model top=100 min_ratings={least}", desk).out)
    assert set(found["item"]) == set(counts.index[counts >= least])


def test_new_users_come_in_a_file(desk, command):
    (desk / "two.csv").write_text("ann,i10,5\nbob,i10,1\nann,i11,5\nbob,i11,1\nbob,gone,3\n")
    streams = command("recommend from=model ratings=two.csv top=100", desk)
    found = table(streams.out).pivot(index="item", columns="user", values="prediction")
    assert found.shape == (68, 2)
    assert found["ann"].mean() > found["bob"].mean() + 0.3
    assert "1 of 5 new ratings are left out" in streams.err

    (desk / "one.csv").write_text("item,rating\ni11,5\ni10,5\n")
    (desk / "pairs.csv").write_text("u9,i12\nme,i12\n")
    alone = table(command("predict from=model input=pairs.csv ratings=one.csv", desk).out)
    assert alone["known"].all()
    assert alone["prediction"][1] == found["ann"]["i12"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict from=model", "input= is required"),
        ("predict input=pairs.csv", "from= is required"),
        ("predict from=absent input=pairs.csv", "absent does not exist"),
        ("predict from=. input=pairs.csv", "is not an exported model"),
        ("predict from=model input=absent.csv", "absent.csv: No such file"),
        ("predict from=model input=pairs.csv output=pairs.csv", "is also an input"),
        ("predict from=model input=pairs.csv output=high.csv", "not an earlier output"),
        ("predict from=model input=pairs.csv output=p.xlsx", "must end in .csv or .parquet"),
        ("predict from=model input=pairs.csv output=pairs.csv/p.csv", "cannot write"),
        ("predict from=model input=pairs.csv ratings=mine.csv", "any of 'ann', 'bob'"),
        ("recommend from=model top=0", "top=0: must be greater than or equal to 1"),
        ("recommend from=model usr=1", "did you mean user?"),
        ("recommend from=model user=", "none of them empty"),
        ("recommend from=model min_ratings=999", "no item has more than"),
        ("recommend from=model ratings=high.csv", "'9' is outside the scale 1 to 5"),
        ("recommend from=model ratings=strange.csv", "knows none of the rated items ('Alien')"),
        ("recommend from=model ratings=mine.csv user=u9", "trained on 'u9'"),
        ("recommend from=models:/films@best", "no mlflow.db"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(desk, command, arguments, message):
    files = {
        "pairs.csv": "ann,i10\nbob,i10\n",
        "mine.csv": "i10,4\n",
        "high.csv": "i10,9\n",
        "strange.csv": "Alien,4\n",
    }
    for file, text in files.items():
        (desk / file).write_text(text)
    streams = command(arguments, desk, status=2)
    assert message in streams.err.splitlines()[-1]
    assert not streams.out
    assert {path.name: path.read_text() for path in desk.iterdir() if path.is_file()} == files


def test_an_earlier_output_is_replaced_only_by_a_whole_one(desk, command):
    command("recommend from=model user=u9 top=2 output=top.csv", desk)
    command("recommend from=model user=u9 top=3 output=top.csv", desk)
    command("recommend from=model min_ratings=999 output=top.csv", desk, status=2)
    assert len(table(desk / "top.csv")) == 3
    assert sorted(path.name for path in desk.iterdir()) == ["model", "top.csv"]
