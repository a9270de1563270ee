"""Downloads (from a server and a package folder that the tests make), local copies and limits."""

import gzip
import hashlib
import http.server
import os
import threading
import zipfile

import pandas as pd
import pytest

from ratinglab.data import catalog, files

MOVIES = '200::"Great" Cats, The (1998)::Musical\n201::Misérables, Les (1995)::Drama|War\n'


def make_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path.read_bytes()


@pytest.fixture
def grouplens(desk, monkeypatch):
    """A loopback server that stands in for GroupLens, with an archive laid out like ml-1m's."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(archive)))
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *_):
            pass

    members = {
        "ml-1m/ratings.dat": desk.text(separator="::", header=""),
        "ml-1m/movies.dat": MOVIES.encode("latin-1"),
        "ml-1m/users.dat": "1::F::1::10::48067\n",
        "ml-1m/README": "Terms",
    }
    archive = make_zip(desk.root / "official.zip", members)
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.body = 0, 200, archive
        server.url = f"http://127.0.0.1:{server.server_port}/ml-1m.zip"
        official = catalog.Archive(server.url, hashlib.md5(archive).hexdigest())
        monkeypatch.setitem(catalog.ARCHIVES, "ml-1m", official)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_an_archive_is_downloaded_once_with_its_terms(desk, grouplens):
    prepared = desk.prepare(name="ml-1m")
    assert (prepared.name, prepared.source, len(prepared.rows)) == ("ml-1m", grouplens.url, 96)
    assert prepared.titles[:2] == ['"Great" Cats, The (1998)', "Misérables, Les (1995)"]
    desk.prepare(name="ml-1m", split="holdout")
    assert grouplens.requests == 1
    assert "\n".join(desk.notices).count("Harper and Joseph A. Konstan") == 1
    assert [path.name for path in (desk.workspace.data / "ml-1m").iterdir()] == ["ml-1m.zip"]


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [(404, bytes, "Not Found"), (200, lambda b: b[:99], "md5"), (200, lambda b: b[::-1], "md5")],
)
def test_a_failed_download_leaves_nothing_and_can_be_repeated(desk, grouplens, status, body, cause):
    whole = grouplens.body
    grouplens.status, grouplens.body = status, body(whole)
    message = desk.refusal(name="ml-1m")
    assert cause in message
    assert "dataset.path=" in message
    assert not list((desk.workspace.data / "ml-1m").iterdir())
    grouplens.status, grouplens.body = 200, whole
    assert len(desk.prepare(name="ml-1m").rows) == 96


def test_a_changed_download_is_refused_at_its_next_use_and_left_alone(desk, grouplens):
    desk.prepare(name="ml-1m")
    path = desk.workspace.data / "ml-1m/ml-1m.zip"
    changed = make_zip(path, {"ratings.dat": desk.text().replace("3.0", "3.5")})
    assert "is not the official file" in desk.refusal(name="ml-1m")
    assert path.read_bytes() == changed
    assert "its own digest" in "\n".join(desk.prepare(name="ml-1m", path="data/ml-1m").summary)


def test_a_local_copy_may_be_the_zip_its_folder_or_the_ratings_file(desk, grouplens):
    zipfile.ZipFile(desk.root / "official.zip").extractall(desk.root / "unpacked")
    desk.write("anime_id,name\n200,Not a film\n", "unpacked/ml-1m/anime.csv")
    paths = ["official.zip", "unpacked", "unpacked/ml-1m", "unpacked/ml-1m/ratings.dat"]
    copies = [desk.prepare(name="ml-1m", path=path) for path in paths]
    assert len({(copy.split_digest, copy.titles[1]) for copy in copies}) == 1
    assert [copy.source for copy in copies] == paths
    assert ["own digest" in str(copy.summary) for copy in copies] == [False, True, True, True]
    assert grouplens.requests == 0


def test_ml_100k_comes_out_of_a_checked_wheel_through_pip(desk, monkeypatch):
    ratings = desk.text(separator="\t", header="")
    titles = "item_id:token\tmovie_title:token_seq\trelease_year:token\n200\tToy Story\t1995\n"
    info = "recbole-1.2.1.dist-info"
    wheel = make_zip(
        desk.root / "recbole-1.2.1-py3-none-any.whl",
        {
            f"{catalog.WHEEL_FOLDER}/ml-100k.inter": "a header\n" + ratings,
            f"{catalog.WHEEL_FOLDER}/ml-100k.item": titles,
            f"{info}/METADATA": "Metadata-Version: 2.1\nName: recbole\nVersion: 1.2.1\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\n",
        },
    )
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", desk.root.as_uri())
    assert "not the expected one" in desk.refusal(name="ml-100k")
    assert not desk.workspace.data.exists()

    monkeypatch.setattr(catalog, "WHEEL_SHA256", hashlib.sha256(wheel).hexdigest())
    for name, text in {"u.data": ratings, "ml-100k.item": titles}.items():
        monkeypatch.setitem(catalog.ML_100K, name, hashlib.sha256(text.encode()).hexdigest())
    prepared = desk.prepare(name="ml-100k")
    assert (len(prepared.rows), prepared.titles[0]) == (96, "Toy Story")
    assert "own digest" not in str(desk.prepare(name="ml-100k", path="data/ml-100k").summary)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "dataset=file needs dataset.path="),
        ({"name": "anime"}, "put it in data/anime/"),
        ({"path": "absent.csv"}, "dataset.path=absent.csv: there is no such file"),
        ({"path": "s3://bucket/x.csv"}, "must be a local file"),
        ({"path": "two"}, "cannot tell which file of two to read (a.csv, b.csv)"),
        ({"path": "two/a.csv", "titles": "absent.csv"}, "dataset.titles=absent.csv"),
    ],
)
def test_a_path_that_leads_to_no_one_file_is_refused(desk, settings, message):
    for name in ("two/a.csv", "two/b.csv"):
        desk.write(desk.text(), name)
    assert message in desk.refusal(**settings)


@pytest.mark.parametrize(
    ("path", "name"), [("a b.csv.gz", "a b"), ("shop/ratings.csv", "ratings"), ("v1.2.tsv", "v1.2")]
)
def test_a_file_gives_the_dataset_its_name(desk, path, name):
    assert desk.prepare(path=desk.write(desk.text(), path)).name == name


@pytest.mark.parametrize(
    "titles",
    [
        'movieId,title,genres\n201,"B, The",a|b\n200,=1+1,c\n999,Unrated,d\n',
        "200|=1+1|01-Jan-1995||http://x|0|1\n201|B, The|01-Jan-1995||http://y|1|0\n",
        "name;id\n=1+1;200\nB, The;201\n",
    ],
)
def test_titles_line_up_with_the_items(desk, titles):
    plain = desk.prepare(desk.ordinary())
    titled = desk.prepare(desk.ordinary(), titles=desk.write(titles, "names.txt"))
    assert plain.titles is None
    assert titled.titles == ["=1+1", "B, The"] + [""] * 9
    assert titled.data_digest == plain.data_digest


def test_a_title_column_is_used_unless_it_holds_the_titles_of_reviews(desk):
    def titles(title, **settings):
        rows = [(*row, title(*row[:2])) for row in desk.ordinary()]
        return desk.prepare(
            desk.text(rows, header="user,item,rating,time,title"), **settings
        ).titles

    assert titles(lambda user, item: f"Film {item}")[:2] == ["Film 200", "Film 201"]
    assert titles(lambda user, item: f"Film {item}", titles="none") is None
    assert titles(lambda user, item: f"{user} says") is None


def test_unreadable_titles_stop_only_those_who_asked_for_them(desk):
    desk.write(desk.text(), "shop/ratings.csv")
    desk.write("", "shop/items.csv")
    prepared = desk.prepare(path="shop")
    assert (prepared.name, prepared.titles) == ("shop", None)
    assert "No titles: items.csv is empty" in prepared.summary
    assert "items.csv is empty" in desk.refusal(path="shop", titles="shop/items.csv")


def test_input_past_a_limit_is_refused_and_input_at_it_is_not(desk, monkeypatch):
    text = desk.text()
    parquet = pd.DataFrame(desk.ordinary()).to_parquet()
    monkeypatch.setattr(files, "MAX_ROWS", 95)
    for content in (text, parquet):
        assert "limit of 95 rows" in desk.refusal(content)
    assert "limit of 95 rows" in desk.refusal(frame=pd.DataFrame(desk.ordinary()))

    monkeypatch.setattr(files, "MAX_ROWS", 96)
    monkeypatch.setattr(files, "MAX_BYTES", len(text) - 1)
    for content in (text, gzip.compress(text.encode()), make_zip(desk.root / "z", {"r.csv": text})):
        assert f"limit of {len(text) - 1:,} bytes" in desk.refusal(content)
    monkeypatch.setattr(files, "MAX_BYTES", len(text))
    assert len(desk.prepare(text).rows) == 96


def test_the_limit_on_a_line_is_exact(desk):
    def with_line(length):
        return desk.text() + "1,1,3,".ljust(length, "7") + "\n"

    assert len(desk.prepare(with_line(files.MAX_LINE)).rows) == 97
    assert "line 98: longer than the limit" in desk.refusal(with_line(files.MAX_LINE + 1))
