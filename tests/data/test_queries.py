import pandas as pd
import pytest

from ratinglab.data.queries import read_pairs, read_user_ratings
from ratinglab.data.settings import ReadSettings
from ratinglab.errors import UserError

PAIRS = [("9", "0104257"), ("new", "104257"), ("9", "0104257"), ("1", "3")]


def listed(pairs):
    return [
        (pairs.user_ids[u], pairs.item_ids[i]) for u, i in zip(pairs.user, pairs.item, strict=True)
    ]


@pytest.mark.parametrize(
    ("top", "row"),
    [
        ("user,item\n", "{0},{1}\n"),
        ("", "{0},{1}\n"),
        ("", "{0} {1}\r\n\r\n"),
        ("", "{0}::{1}::5::978300760\n"),
        ("Wanted\nmovieId;rating;userId\n", "{1};;{0}\n"),
        ("", '{{"user": "{0}", "item": "{1}"}}\n'),
    ],
)
def test_pairs_keep_their_order_and_their_repeats(desk, top, row):
    name = desk.write(top + "".join(row.format(*pair) for pair in PAIRS))
    assert listed(read_pairs(desk.root / name)) == PAIRS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ann,tea\nbob,jam", [("ann", "tea"), ("bob", "jam")]),
        ("1,2", [("1", "2")]),
        ("user,item\n", []),
        ("user,item\n1,2\nTotal,3\nuser,item\n", [("1", "2"), ("Total", "3")]),
    ],
)
def test_no_pair_is_taken_for_anything_else(desk, text, expected):
    assert listed(read_pairs(desk.root / desk.write(text))) == expected


def test_pairs_from_a_frame_and_with_set_columns():
    frame = pd.DataFrame(PAIRS, columns=["a", "b"])[["b", "a"]]
    assert listed(read_pairs(frame, ReadSettings(user_column="a"))) == PAIRS
    with pytest.raises(UserError, match="row 2, column 1"):
        read_pairs(pd.DataFrame({"user": [1, None], "item": [1, None]}))


@pytest.mark.parametrize(
    ("text", "message"),
    [("1,2\n3,\n", "line 2, column 2: '' is empty"), ("3,\n1,2\n", "line 1, column 2")],
)
def test_half_a_pair_is_refused_rather_than_dropped(desk, text, message):
    with pytest.raises(UserError, match=message):
        read_pairs(desk.root / desk.write(text))


def test_a_missing_file_is_refused(desk):
    with pytest.raises(UserError, match=r"absent\.csv: No such file"):
        read_pairs(desk.root / "absent.csv")


@pytest.mark.parametrize("top", ["", "movieId;Rating\n"])
def test_a_new_users_ratings_are_cleaned_like_any_others(desk, top):
    path = desk.root / desk.write(top + "050;4,5\n7;2\n8;\n7;3\n")
    mine = read_user_ratings(path, (1, 5))
    assert dict(zip(mine.item_ids, mine.rating, strict=True)) == {"050": 4.5, "7": 3}
    assert mine.summary[1].startswith("4 rows read = 2 kept + 2 dropped")
    with pytest.raises(UserError, match="'4,5' is outside the scale 1 to 4"):
        read_user_ratings(path, (1, 4))


@pytest.mark.parametrize(
    "text",
    [
        "ann,7,2\nbob,7,5\nann,7,3\n",
        "ann::7::3::978300761\nbob::7::5::978300760\nann::7::2::978300760\n",
        "rating,item,user\n3,7,ann\n5,7,bob\n",
    ],
)
def test_several_new_users_are_laid_out_as_a_dataset_is(desk, text):
    new = read_user_ratings(desk.root / desk.write(text), (1, 5))
    found = set(zip(new.user_ids, new.item_ids, new.rating, strict=True))
    assert found == {("ann", "7", 3), ("bob", "7", 5)}


def test_one_users_ratings_may_have_times_in_place_of_a_user(desk):
    path = desk.root / desk.write("7,3,978300761\n7,2,978300760\n")
    mine = read_user_ratings(path, (1, 5), ReadSettings(user_column="none"))
    assert (mine.user_ids, mine.item_ids, mine.rating.tolist()) == (None, ["7"], [3])


@pytest.mark.parametrize(("last", "more"), [("Total,", []), ("Total,3", [("Total", "3")])])
def test_a_last_row_of_totals_is_left_out_unless_it_is_a_pair(desk, last, more):
    name = desk.write("\n".join(["user,item", *map(",".join, PAIRS), last]))
    assert listed(read_pairs(desk.root / name)) == PAIRS + more


def test_a_list_is_not_taken_for_a_table():
    with pytest.raises(UserError, match="data frame or a file's path, got a list"):
        read_pairs([(1, 2)])
