"""Which ratings are kept, what is refused, and the account that is given of both."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ratinglab.data.prepared import Role
from ratinglab.data.sieve import _sort_stably

CONF = Path(__file__).parents[2] / "conf"


def on_scale(desk, values):
    return [(u, i, values[n % len(values)], t) for n, (u, i, _, t) in enumerate(desk.ordinary())]


@pytest.mark.parametrize("form", ["csv", "json"])
def test_ids_are_text(desk, form):
    users = ["1", "16777216", "16777217", "9007199254740993", "9007199254740992", "NA", "1.0"]
    rows = [(user, item, 3, 1) for user in users for item in ("0104257", "104257", "1e3", "1000")]
    rows += desk.ordinary()
    lines = (
        json.dumps({"user": int(u) if u.isdigit() else u, "item": i, "rating": r}) + "\n"
        for u, i, r, _ in rows
    )
    prepared = desk.prepare(rows if form == "csv" else "".join(lines))
    assert desk.ratings(prepared) == {(user, item): rating for user, item, rating, _ in rows}


def test_a_rating_outside_the_declared_scale_is_named_by_line_column_and_value(desk):
    text = 'Title\n\nuser,item,rating\n"two\nlines",1,2\n\n7,3,978300760\n1,1,1\n'
    message = desk.refusal(text, scale=[1, 5])
    assert "line 7, column 3 ('rating'): '978300760' is outside the scale 1 to 5" in message
    regular = [*desk.ordinary(), (7, 3, 978300760, "")]
    assert "line 98, column 3" in desk.refusal(regular, scale=[1, 5])


@pytest.mark.parametrize(
    "values",
    [
        [0.5, 1, 1.5, 4, 5],
        [1, 3, 4, 5],
        [0, 1],
        [-1, 1],
        [-1, 0, 1],
        [-2, -1, 0, 1, 2],
        list(range(11)),
        [-9.95, -0.1, 0.3, 3.7, 10],
        [20, 40, 60, 80, 100],
        [-5, -4, -3, -2, -1],
    ],
)
def test_any_scale_is_taken_as_found(desk, values):
    prepared = desk.prepare(on_scale(desk, values))
    assert prepared.scale == (min(values), max(values))
    assert sorted(set(prepared.rows.rating)) == pytest.approx(values)


@pytest.mark.parametrize(
    ("values", "marker", "rows"),
    [
        (range(1, 11), -1, 1),
        (range(11), -1, 30),
        ([1, 3, 5], -1, 5),
        (range(-10, 11), 99, 200),
        (range(1, 6), -999, 1),
        (range(1, 6), 978300760, 1),
        ([1, 2, 3, 3, 4, 4, 5], 0, 150),
    ],
)
def test_a_suspected_marker_stops_until_it_is_declared_or_the_scale_is(desk, values, marker, rows):
    content = on_scale(desk, values) + [(n % 9, n // 9, marker, 1) for n in range(rows)]
    message = desk.refusal(content)
    assert f"line 98, column 3 ('rating'): '{marker}'" in message
    assert f"dataset.not_rated={marker}," in message

    declared = desk.prepare(content, not_rated=marker)
    assert declared.counts["dropped_not_rated"] == rows
    assert declared.scale == (min(values), max(values))
    scale = json.loads(message.partition("dataset.scale=")[2])
    assert desk.prepare(content, scale=scale).counts["ratings"] == 96 + rows


def test_a_plausible_zero_is_kept_with_a_notice(desk):
    summary = "\n".join(desk.prepare(on_scale(desk, range(6))).summary)
    assert (
        "0 is taken as a rating (16 rows); if it means not rated, set dataset.not_rated=0"
        in summary
    )


def test_markers_may_be_words_and_several(desk):
    content = [*desk.ordinary(), (1, 1, "?", 1), (1, 2, "-1.0", 1)]
    assert "'?' is not a number" in desk.refusal(content)
    assert desk.prepare(content, not_rated=["?", -1]).counts["dropped_not_rated"] == 2


@pytest.mark.parametrize(
    ("times", "kept"),
    [((100, 200), 4), ((200, 100), 2), ((100, 100), 4), ((100, ""), 2), (("", ""), 4)],
)
def test_of_a_repeated_pair_the_latest_is_kept_or_else_the_last(desk, times, kept):
    prepared = desk.prepare([(1, 5, 2, times[0]), *desk.ordinary(), (1, 5, 4, times[1])])
    assert desk.ratings(prepared)["1", "5"] == kept
    assert (prepared.counts["ratings"], prepared.counts["dropped_repeated"]) == (97, 1)


def test_times_can_be_ignored(desk):
    content = [(1, 5, 2, 200), (1, 5, 4, 100), *desk.ordinary()]
    assert desk.ratings(desk.prepare(content, time_column="none"))["1", "5"] == 4


def test_temporal_holds_out_the_latest_rating_wherever_it_stands(desk):
    rows = [(1, 200, 3, 978300762), (1, 201, 4, 978300761), (1, 202, 5, 978300760)]
    test = desk.ratings(desk.prepare(rows + desk.ordinary(), "temporal"), Role.TEST)
    assert [pair for pair in test if pair[0] == "1"] == [("1", "200")]


@pytest.mark.parametrize(
    ("time", "message"),
    [
        (lambda n: n or "", "line 2, column 4 ('time'): '' is no time"),
        (lambda n: 7, "is the time of every row"),
        (lambda n: n or "soon", "line 2, column 4 ('time'): 'soon' is not a time"),
        (lambda n: f"2020-02-{n % 30 + 1:02}", "'2020-02-30' is not a time"),
        (lambda n: f"12:{n % 60:02}:00", "'12:00:00' is not a time"),
        (lambda n: ["13/01/2020", "01/13/2020"][n % 2], "has the month first, but other dates"),
    ],
)
def test_temporal_refuses_times_that_give_no_order_and_other_splits_do_not(desk, time, message):
    rows = [(*row[:3], time(n)) for n, row in enumerate(desk.ordinary())]
    assert message in desk.refusal(rows, "temporal")
    assert desk.prepare(rows).counts["ratings"] == 96


def test_temporal_refuses_a_file_without_times(desk):
    text = desk.text([row[:3] for row in desk.ordinary()], header="")
    assert "split=temporal needs times" in desk.refusal(text, "temporal")


def test_dates_that_could_be_either_way_round_are_never_guessed(desk):
    rows = [(u, i, 1 + i, f"0{i + 1}/0{5 - i}/2020") for u in range(4) for i in range(5)]
    assert "'01/05/2020' is ambiguous; set dataset.day_first=" in desk.refusal(rows, "temporal")
    for setting, latest in [
        ({"day_first": True}, "0"),
        ({"day_first": False}, "4"),
        ({"time_format": "%d/%m/%Y"}, "0"),
    ]:
        test = desk.ratings(desk.prepare(rows, "temporal", **setting), Role.TEST)
        assert {item for _, item in test} == {latest}


def test_clicks_are_refused(desk):
    assert "every rating is 1, so these are clicks" in desk.refusal(on_scale(desk, [1]))
    assert "clicks" in desk.refusal(on_scale(desk, [1]), scale=[1, 5])
    assert "clicks" in desk.refusal("user,item,timestamp\n1,2,978300760\n")


def test_sparse_amazon_reviews_are_refused_with_their_columns_and_the_way_out(desk):
    users = [*range(200), *[0] * 12, *[1] * 12]
    rows = [(f"B0000{n % 13:05}", f"A{u:012}", 1 + n % 5, n) for n, u in enumerate(users)]
    text = desk.text(rows, header="")
    message = desk.refusal(text)
    assert "too few users have enough ratings: 198 of 200" in message
    assert "item = column 1, user = column 2" in message
    assert "dataset.min_user_ratings=2" in message
    assert desk.prepare(text, min_user_ratings=2).counts["users"] == 2
    assert "too few items" in desk.refusal(text, user_column=1)


def test_anime_drops_the_unrated_then_rare_items_then_rare_users_once_each(desk):
    # Item 100 reaches 100 ratings only with user 100, who then goes. Item 101 has 99 and a -1.
    rows = [(u, i, 1 + (u + i) % 10) for u in range(100) for i in range(100)]
    rows += [(u, 100, 5) for u in range(1, 101)]
    rows += [(u, 101, 5 if u else -1) for u in range(100)]
    desk.write(desk.text(rows, header="user_id,anime_id,rating"), "data/anime/rating.csv")
    titles = 'anime_id,name,genre,rating\n1,Gintama&#039;,"Action, Comedy",9.1\n'
    desk.write(titles, "data/anime/anime.csv")

    prepared = desk.prepare(**yaml.safe_load((CONF / "dataset/anime.yaml").read_text()))
    assert prepared.summary[1] == (
        "10,200 rows read = 10,099 kept + 101 dropped (1 marked as not rated, "
        "99 of items with too few ratings, 1 of users with too few ratings)"
    )
    assert prepared.item_ids[-1] == "100"
    assert prepared.titles[:3] == ["", "Gintama'", ""]


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("", {}, "is empty"),
        (b"\xef\xbb\xbf", {}, "is empty"),
        ("\n \n", {}, "is empty"),
        ("user,item,rating", {}, "holds no ratings: 0 rows read"),
        ("1,2\n3,4\n", {}, "has 2 columns, but needs 3"),
        ("user,item,rating\n1,2,3\n1,3,3,5\n", {}, "line 3: 4 cells where the table has 3"),
        ("1,2,3,5\n1,3,4\n1,4,2,5\n", {}, "line 2: 3 cells where the table has 4"),
        ("1,2,3\n1,3,4\n1;4;5\n", {}, "line 3: 1 cell where the table has 3"),
        ("1,2,3\n1,3,inf\n", {}, "line 2, column 3: 'inf' is not a number"),
        ("1,2,3\n1,3,1e99\n", {}, "'1e99' is not a number"),
        ('1,2,3\n1,3,"\x1b[1m\nx"\n', {}, r"'\x1b[1m\nx' is not a number"),
        ("1,2,3\n1,3,4\n", {}, "too few"),
        ("1,1,3\n1,2,4\n2,1,3\n2,2,4\n", {}, "part empty; change split.folds="),
        ("1,2,3\n1,3,4\n", {"min_user_ratings": 3}, "no user has more than 2"),
        ("1,2,3\n", {"user_column": 4}, "dataset.user_column=4 must pick one column"),
        ("1,2,3\n", {"user_column": 1, "item_column": 1}, "already the user column"),
        (b"1,\xe9,3\n", {"encoding": "utf-8"}, "can't decode byte 0xe9"),
        ('{"user":1,"item":1,"rating":2}\n{"user":1,\n', {}, "line 2: not valid JSON"),
        ('{"user":[1],"item":1,"rating":2}\n', {}, "'user' must be text or a number"),
        (b"\x1f\x8b\x08\0\0\0\0\0\0\0abc", {}, "cannot read ratings.csv"),
        (b"PK\x03\x04 cut short", {}, "cannot read ratings.csv"),
        (b"PAR1 cut short", {}, "cannot read ratings.csv"),
        (b"\xd0\xcf\x11\xe0", {}, "save it as xlsx or CSV"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_the_cause(desk, content, settings, message):
    assert message in desk.refusal(content, **settings)


@pytest.mark.parametrize("largest", [9, 2**54, 2**62])
def test_pairs_sort_stably_whether_or_not_they_fit_one_word(largest):
    keys = np.random.default_rng(0).choice([-1, 0, 5, largest - 1], 300)
    before = keys.tolist()
    assert _sort_stably(keys).tolist() == sorted(range(300), key=before.__getitem__)
    assert keys.tolist() == sorted(before)


ROW = st.tuples(
    st.sampled_from(["", "100", "101", "a", "b"]),
    st.sampled_from(["", "200", "203", "x", "y"]),
    st.sampled_from(["", "NA", "-1", "1", "2.5", "5"]),
    st.integers(0, 3),
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(ROW, max_size=40), st.integers(1, 3), st.integers(1, 3))
def test_cleaning_agrees_with_plain_python_and_accounts_for_every_row(
    shared_desk, extra, min_item, min_user
):
    rows = extra + shared_desk.ordinary()
    usable = [row for row in rows if row[0] and row[1] and row[2] not in ("", "NA", "-1")]
    truth = {(u, i): float(r) for u, i, r, _ in sorted(usable, key=lambda row: row[3])}
    repeated = len(usable) - len(truth)
    for side, minimum in ((1, min_item), (0, min_user)):
        sizes = Counter(pair[side] for pair in truth)
        truth = {pair: r for pair, r in truth.items() if sizes[pair[side]] >= minimum}

    prepared = shared_desk.prepare(
        rows, not_rated=-1, min_item_ratings=min_item, min_user_ratings=min_user
    )
    counts = prepared.counts
    dropped = sum(count for key, count in counts.items() if key.startswith("dropped_"))
    assert shared_desk.ratings(prepared) == truth
    assert counts["dropped_repeated"] == repeated
    assert counts["rows_read"] == len(rows) == len(truth) + dropped
