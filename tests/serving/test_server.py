"""A real `mlflow models serve`, where only the export's own requirements are installed."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import urllib.error
import urllib.request
import venv
from importlib.metadata import distribution
from pathlib import Path

import pandas as pd
import pytest
from laboratory import mlflow_process
from packaging.requirements import Requirement

pytestmark = pytest.mark.xdist_group("serving")

PAIRS = pd.DataFrame({"user": ["007", "7", "16777217", "new"], "item": ["0104257", "104257"] * 2})


def install(requirements, folder):
    """Make an environment of these requirements and theirs, by links to this one's packages."""
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    waiting, seen = list(map(Requirement, requirements)), set()
    while waiting:
        wanted = waiting.pop()
        found = distribution(wanted.name)
        assert found.version in wanted.specifier
        assert not found.read_text("direct_url.json"), f"{wanted} did not come from an index"
        if (key := (found.name, *wanted.extras)) in seen:
            continue
        seen.add(key)
        for top in set(re.findall(r"^[^/,]+", found.read_text("RECORD"), re.MULTILINE)):
            if not (site / top).exists():
                (site / top).symlink_to(found.locate_file(top))
        for needed in map(Requirement, found.requires or ()):
            extras = ({"extra": extra} for extra in ("", *wanted.extras))
            if needed.marker is None or any(map(needed.marker.evaluate, extras)):
                waiting.append(needed)
    script = folder / "bin/uvicorn"
    script.write_text(f'#!/bin/sh\nexec "{folder}/bin/python" -m uvicorn "$@"\n')
    script.chmod(0o755)
    return folder / "bin"


@pytest.fixture(scope="module")
def moved(study, tmp_path_factory):
    return shutil.copytree(study.exported("double"), tmp_path_factory.mktemp("far") / "my model")


@pytest.fixture(scope="module")
def ask(moved, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    programs = install((moved / "requirements.txt").read_text().split(), folder / "env")
    lacking = subprocess.run([programs / "python", "-c", "import ratinglab"], capture_output=True)
    assert b"No module named 'ratinglab'" in lacking.stderr

    arguments = ["models", "serve", "-m", str(moved), "--env-manager=local"]
    with mlflow_process(arguments, folder, PATH=f"{programs}:{os.defpath}") as (address, _):

        def post(body, kind="application/json"):
            data = (body if isinstance(body, str) else json.dumps(body)).encode()
            request = urllib.request.Request(f"{address}/invocations", data, {"Content-Type": kind})
            with urllib.request.urlopen(request, timeout=60) as response:
                return pd.DataFrame(json.load(response)["predictions"])

        yield post


def same(found, expected):
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-6)


def test_pairs_are_scored_in_each_of_mlflows_formats(study, ask):
    expected = study.model("double").predict(PAIRS)
    same(ask({"dataframe_records": PAIRS.to_dict("records")}), expected)
    same(ask({"dataframe_split": PAIRS.to_dict("split", index=False)}), expected)
    same(ask({"inputs": PAIRS.to_dict("list")}), expected)
    same(ask(PAIRS[:3].to_csv(index=False), "text/csv"), expected[:3])
    numbers = ask({"dataframe_records": [{"user": 16777217, "item": 104257}]})
    assert numbers[["user", "item", "known"]].to_numpy().tolist() == [["16777217", "104257", True]]


def test_the_saved_example_is_answered(moved, ask):
    assert ask((moved / "serving_input_example.json").read_text())["known"].tolist() == [True] * 2


def test_trained_new_and_unknown_users_get_recommendations_in_one_request(study, ask):
    mine = {"0104257": 5, "i10": 1.5}
    users = [{"user": "007"}, {"user": "me", "ratings": mine}, {"user": "who"}]
    found = ask({"dataframe_records": users, "params": {"top": 3}})
    ratings = pd.DataFrame({"user": "me", "item": list(mine), "rating": list(mine.values())})
    same(found, study.model("double").recommend(["007", "me", "who"], 3, ratings))

    pair = {"user": "me", "item": found["item"][3], "ratings": mine}
    assert ask({"dataframe_records": [pair]})["prediction"][0] == found["prediction"][3]


def records(*rows, **params):
    return {"dataframe_records": list(rows), "params": params}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{not json", "JSON"),
        (records({"item": "i10"}), "user"),
        (records({"user": "7"}), "give either the columns user and item"),
        (records({"user": "7", "item": "i10"}, top=3), "give either the columns user and item"),
        (records({"user": "7", "item": "i10"}, {"user": "7"}), "item"),
        (records({"user": "7", "item": ""}), "must name the item"),
        (records({"user": ["7", "1"]}, top=3), "must be one id"),
        (records({"user": "7"}, top=-1), "top=-1"),
        (records({"user": "7"}, top="many"), "many"),
        (records({"user": "me", "ratings": {"i10": 9}}, top=3), "outside the scale 1 to 5"),
        (records({"user": "me", "ratings": {"i10": "good"}}, top=3), "'good' is not a number"),
        (records({"user": "me", "ratings": [4]}, top=3), "ratings must be such as"),
        (records({"user": "7", "ratings": {"i10": 4}}, top=3), "trained on '7'"),
        (records(*[{"user": "7"}] * 15_000, top=70), "send fewer users"),
    ],
)
def test_a_malformed_request_gets_its_cause_and_the_server_carries_on(ask, body, message):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        ask(body)
    assert refusal.value.code == 400
    assert message in json.load(refusal.value)["message"]
    assert len(ask(records({"user": "7", "item": "i10"}))) == 1


def test_pyfunc_loads_it(study, moved, monkeypatch):
    import mlflow.pyfunc

    monkeypatch.setattr(sys, "path", [*sys.path])  # MLflow puts the export's code on it
    loaded, model = mlflow.pyfunc.load_model(str(moved)), study.model("double")
    same(loaded.predict(PAIRS), model.predict(PAIRS))
    same(loaded.predict(PAIRS[["user"]], {"top": 2}), model.recommend(PAIRS["user"], 2))
