"""The prepared folder: reused, never stale, never half written, and the same bytes anywhere."""

import json
import signal
import subprocess
import sys

import pandas as pd
import pytest

from ratinglab.data import build
from ratinglab.data.prepared import Prepared
from ratinglab.errors import UserError

PREPARE = """
from ratinglab.data.prepare import DatasetSettings, SplitSettings, Workspace, prepare
dataset = DatasetSettings(name="file", path="ratings.csv")
print(prepare(dataset, SplitSettings(), Workspace()).folder)
"""


def start(desk, before=""):
    command = [sys.executable, "-B", "-c", before + PREPARE]
    return subprocess.Popen(
        command, cwd=desk.root, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def stored(desk):
    return list((desk.workspace.state / "splits").iterdir())


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_repeat_reuses_the_folder_even_after_the_workspace_moves(desk):
    first = type(desk)(desk.root / "before").prepare(desk.ordinary())
    written = (first.folder / "roles.npy").stat().st_mtime_ns
    moved = type(desk)((desk.root / "before").rename(desk.root / "après le déménagement"))
    again = moved.prepare(path="ratings.csv")
    assert (again.folder / "roles.npy").stat().st_mtime_ns == written
    assert len(moved.ratings(Prepared.open(again.folder))) == 96
    assert not again.rows.rating.flags.writeable


def test_whatever_changes_the_result_changes_the_digests(desk):
    text = desk.text()
    base = desk.prepare(text)
    for other in (desk.prepare(text.replace("3.0", "3.5", 1)), desk.prepare(text, scale=[0, 5])):
        assert other.data_digest != base.data_digest
        assert other.split_digest != base.split_digest
    for split in ({"seed": 1}, {"folds": 4}, {"validation": 0.3}, "holdout"):
        other = desk.prepare(text, split)
        assert other.data_digest == base.data_digest
        assert other.split_digest != base.split_digest


def test_another_frame_is_never_mistaken_for_the_first(desk):
    frame = pd.DataFrame(desk.ordinary())
    first = desk.prepare(frame=frame)
    assert desk.prepare(frame=frame.copy()).folder == first.folder
    frame.iloc[0, 2] = 5
    assert desk.ratings(desk.prepare(frame=frame))["100", "200"] == 5


def test_versioned_splits_are_the_same_bytes_anywhere_and_training_reads_them(desk):
    here, there = (type(desk)(desk.root / name) for name in ("here", "there"))
    here.prepare(desk.ordinary())
    versioned = here.prepare(path="ratings.csv", versioned=True)
    absolute = str(there.root / there.write(desk.text()))
    assert there.prepare(path=absolute, versioned=True).source == absolute
    assert contents(here.workspace.splits) == contents(there.workspace.splits)
    assert versioned.folder.parent == here.workspace.splits
    assert here.prepare(path="ratings.csv").folder == versioned.folder


@pytest.mark.parametrize("name", ["rating.npy", "item_ids.json", "manifest.json"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-1] + b"\1"])
def test_a_damaged_folder_is_made_again(desk, name, damage):
    folder = desk.prepare(desk.ordinary()).folder
    whole = contents(folder)
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    assert contents(desk.prepare(path="ratings.csv").folder) == whole


def test_a_newer_format_is_refused(desk):
    manifest = desk.prepare(desk.ordinary()).folder / "manifest.json"
    manifest.write_text(json.dumps({"format": 2}))
    with pytest.raises(UserError, match="format 2, but this version reads up to 1"):
        Prepared.open(manifest.parent)


def test_a_file_replaced_while_it_is_read_is_not_filed_under_the_old_content(desk, monkeypatch):
    read_table = build.read_table

    def replace_first(*arguments):
        desk.write(desk.text().replace("3.0", "3.5"))
        return read_table(*arguments)

    monkeypatch.setattr(build, "read_table", replace_first)
    assert "changed while it was being read" in desk.refusal(desk.ordinary())


def test_commands_that_start_together_share_one_folder(desk):
    desk.write(desk.text())
    outputs = {process.communicate() for process in [start(desk) for _ in range(3)]}
    (folder,) = stored(desk)
    assert outputs == {(f"{folder}\n", "")}


def test_a_kill_midway_leaves_nothing_that_counts(desk):
    desk.write(desk.text())
    die_before_the_manifest = """
import os, signal, sys
def hook(event, arguments):
    if event == "open" and str(arguments[0]).endswith("manifest.json") and "w" in arguments[1]:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(hook)
"""
    process = start(desk, die_before_the_manifest)
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    assert list(stored(desk)[0].rglob("roles.npy"))
    prepared = desk.prepare(path="ratings.csv")
    assert prepared.intact()
    assert stored(desk) == [prepared.folder]


def test_a_write_that_fails_midway_is_reported_and_leaves_nothing(desk):
    desk.write(desk.text())
    _, errors = start(
        desk, "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (300, 300))"
    ).communicate()
    assert errors.endswith(f"UserError: cannot write to {desk.root}: File too large\n")
    assert stored(desk) == []
