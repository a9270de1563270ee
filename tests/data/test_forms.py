"""The same ratings, however they were saved, give the same data and the same split."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import unicodedata
import zipfile
from datetime import UTC, datetime, timedelta, timezone

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

COLUMNS = ["user", "item", "rating", "time"]


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def each_cell(change, separator=","):
    return each_line(lambda line: separator.join(map(change, line.split(","))))


def header(names):
    return lambda text: names + "\n" + body(text)


def body(text):
    return text.partition("\n")[2]


def frame_of(text):
    return pd.read_csv(io.StringIO(text))


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def dated(text):
    frame = frame_of(text)
    return frame.assign(time=pd.to_datetime(frame["time"], unit="s"))


def cells_of(text):
    return [COLUMNS, *dated(text).itertuples(index=False)]


FORMS = {
    "no header": body,
    "tabs": lambda text: text.replace(",", "\t"),
    "pipes": lambda text: body(text).replace(",", "|"),
    "double colons": lambda text: body(text).replace(",", "::"),
    "spaces": lambda text: body(text).replace(",", " "),
    "aligned with spaces": each_cell(lambda cell: cell.rjust(12), ""),
    "spaces and tabs": each_line(lambda line: line.replace(",", "\t", 1).replace(",", " ") + " "),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "decimal commas, no header": lambda text: body(text).replace(",", ";").replace(".", ","),
    "decimal commas in quotes": each_cell(lambda cell: f'"{cell.replace(".", ",")}"'),
    "padded": each_cell(lambda cell: f" {cell}\u00a0"),
    "padded quotes": each_cell(lambda cell: f' "{cell}" '),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no final newline": str.rstrip,
    "utf-8 mark": lambda text: body(text).encode("utf-8-sig"),
    "utf-16": lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n  \n,,,\n", 3) + "\n\n",
    "title": lambda text: "Ratings, as of May\nExported by: me\n\n" + text,
    "title, no header": lambda text: "My ratings,,,\n" + body(text),
    "excel's hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "totals": lambda text: text + "Total,19680,288,0\n",
    "joined files": lambda text: text + text,
    "trailing separators": lambda text: "user,item,rating,time\n" + body(text).replace("\n", ",\n"),
    "reversed columns": each_line(lambda line: ",".join(reversed(line.split(",")))),
    "reversed rows": lambda text: "".join(reversed(body(text).splitlines(True))),
    "movielens names": header("userId,movieId,rating,timestamp"),
    "recbole names": header("user_id:token,item_id:token,rating:float,timestamp:float"),
    "amazon names": header("reviewerID,asin,overall,unixReviewTime"),
    "names as words": header("User-ID ,ISBN,Book Rating (1-5),DATE"),
    "a name left over": header("customer,wine,stars,date"),
    "a wrapped name": header('"user\nid",item,rating,time'),
    "pandas' index": lambda text: frame_of(text).to_csv(),
    "reviews of several lines": lambda text: (
        frame_of(text).assign(review='Good, "very"\n1,2,3\ngood').to_csv(index=False)
    ),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode(), 1),
    "xz": lambda text: lzma.compress(text.encode()),
    "zip": lambda text: zipped({"a/x.csv": text, "a/README": "", "__MACOSX/a/._x.csv": ""}),
    "zip of several": lambda text: zipped({"tags.csv": "a,b,c", "ratings.csv": text}),
    "parquet": lambda text: dated(text).to_parquet(),
    "parquet of floats": lambda text: frame_of(text).astype(float).to_parquet(),
    "parquet of categories": lambda text: (
        frame_of(text).astype(str).astype("category").to_parquet()
    ),
    "json lines": lambda text: frame_of(text).to_json(orient="records", lines=True) + "\n",
    "json array": lambda text: frame_of(text).to_json(orient="records", indent=1),
    "xlsx": lambda text: workbook(notes=[["By me"]], data=[["Ratings"], [], *cells_of(text)]),
}


@pytest.fixture(scope="module")
def clean(shared_desk):
    prepared = shared_desk.prepare(shared_desk.text(), "temporal")
    assert shared_desk.ratings(prepared) == {(u, i): r for u, i, r, _ in shared_desk.ordinary()}
    return prepared


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_files_data_and_split(desk, clean, form):
    prepared = desk.prepare(FORMS[form](desk.text()), "temporal")
    assert prepared.data_digest == clean.data_digest
    assert prepared.split_digest == clean.split_digest


@pytest.mark.parametrize(
    "spell",
    [
        *(
            lambda time, form=form: f"{time:{form}}"
            for form in [
                "%Y-%m-%d",
                "%Y-%m-%dT%H:%M:%S.%fZ",
                "%Y%m%d",
                "%Y/%m/%d",
                "%d/%m/%Y",
                "%m/%d/%y %I:%M %p",
                "%d.%m.%Y %H:%M",
                "%d %b %Y",
                "%B %d, %Y",
                "%m %d, %Y",
                "%a, %d %b %Y %H:%M:%S +0000",
            ]
        ),
        lambda time: int(time.timestamp() * 1000),
        lambda time: f"{int(time.timestamp()):,}",
        lambda time: time.astimezone(timezone(timedelta(hours=time.day % 23 - 11))).isoformat(),
        lambda time: f"{time:%d/%m/%Y}" if time.day % 2 else f"{time:%Y-%m-%d}",
    ],
)
def test_the_usual_spellings_of_times_give_one_order(desk, clean, spell):
    rows = [(*row, spell(datetime.fromtimestamp(time, UTC))) for *row, time in desk.ordinary()]
    text = desk.text(rows, ";") + "\n"
    assert desk.prepare(text, "temporal").split_digest == clean.split_digest


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame.set_index(["user", "item"]),
        lambda frame: frame.set_axis(range(4), axis=1).sample(frac=1, random_state=0),
        lambda frame: frame.astype({"user": float, "item": "category", "rating": "float32"}),
        lambda frame: frame.assign(user=[u if u % 2 else str(u) for u in frame["user"]]),
        lambda frame: frame.assign(time=pd.to_datetime(frame["time"], unit="s", utc=True)),
        lambda frame: pd.concat([frame, pd.DataFrame({"user": [1], "rating": [2]})]),
    ],
)
def test_a_data_frame_gives_the_files_data_and_split(desk, clean, change):
    frame = change(frame_of(desk.text()))
    before = frame.copy()
    assert desk.prepare(frame=frame, split="temporal").split_digest == clean.split_digest
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-32"])
def test_one_accent_far_down_a_file_is_ordinary(desk, encoding):
    text = desk.text() + "\n" * 70_000 + "José’s,200,3,1\n"
    assert "José’s" in desk.prepare(text.encode(encoding)).user_ids


def test_accents_stored_apart_keep_their_spelling_and_the_split(desk):
    text = desk.text().replace("\n101", "\né01").replace("\n102", "\nf02")
    composed, apart = desk.prepare(text), desk.prepare(unicodedata.normalize("NFD", text))
    assert "e\u030101" in apart.user_ids
    assert (composed.roles(0) == apart.roles(0)).all()
    assert (composed.rows.rating == apart.rows.rating).all()


@pytest.mark.parametrize(
    ("form", "message", "setting"),
    [
        (
            header("who,what,verdict,time"),
            "dataset.user_column= and dataset.item_column= and dataset.rating_column=",
            {"user_column": "Who", "item_column": 2, "rating_column": "verdict"},
        ),
        (
            lambda text: frame_of(text).assign(movie=1, book=lambda f: f.pop("item")).to_csv(),
            "'movie' and 'book' could each be the item column; set dataset.item_column=",
            {"item_column": "book"},
        ),
        (
            lambda text: frame_of(text).iloc[:, [0, 1, 3, 2]].to_csv(header=False, index=False),
            "column 3 does not look like ratings",
            {"rating_column": 4},
        ),
        (lambda text: text.replace(",", "~"), "dataset.separator=", {"separator": "~"}),
        (lambda text: text.encode("utf-16-le"), "dataset.encoding=", {"encoding": "utf-16-le"}),
        (lambda text: "Report,May,2024\n" + text, "dataset.skip_rows=1", {"skip_rows": 1}),
        (lambda text: "1;2;3\n4;5;1\n" + body(text), "line 1: '1;2;3'", {"skip_rows": 2}),
        (
            each_line(lambda line: line + (',"so so' if "3.0" in line else ",fine")),
            "dataset.quotes=false",
            {"quotes": False},
        ),
        (
            lambda text: workbook(old=cells_of(text)[:9], new=cells_of(text)),
            "'old', 'new' could each be the one to read; set dataset.sheet=",
            {"sheet": "new"},
        ),
    ],
)
def test_an_ambiguous_file_names_the_setting_that_settles_it(desk, clean, form, message, setting):
    content = form(desk.text())
    assert message in desk.refusal(content)
    assert desk.prepare(content, "temporal", **setting).split_digest == clean.split_digest


IDS = st.text("01aB é宠,;|:\"'\\\n.-#", min_size=1, max_size=5).filter(
    lambda id_: id_ == id_.strip()
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    users=st.lists(IDS, min_size=3, max_size=5, unique=True),
    items=st.lists(IDS, min_size=5, max_size=6, unique=True),
    seed=st.integers(0, 99),
    separator=st.sampled_from([",", ";", "\t", "|", "json"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_the_standard_library_writes_is_read_back(
    shared_desk, users, items, seed, separator, quoting, end, encoding
):
    rng = random.Random(seed)
    truth = {(user, item): rng.randint(-8, 8) / 4 for user in users for item in items}
    rows = [{"user": user, "item": item, "rating": r} for (user, item), r in truth.items()]
    rng.shuffle(rows)
    buffer = io.StringIO()
    if separator == "json":
        buffer.writelines(json.dumps(row) + end for row in rows)
    else:
        names = rng.sample(COLUMNS[:3], 3)
        writer = csv.DictWriter(
            buffer, names, delimiter=separator, quoting=quoting, lineterminator=end
        )
        writer.writeheader()
        writer.writerows(rows)

    # A last line of spaces sends a regular file to the second reader, which must agree.
    for tail in ("", " \n"):
        prepared = shared_desk.prepare((buffer.getvalue() + tail).encode(encoding), scale=[-2, 2])
        assert shared_desk.ratings(prepared) == truth
        assert prepared.counts["rows_read"] == len(truth) + bool(tail)
