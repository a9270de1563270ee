import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from ratinglab.data.settings import DatasetSettings, SplitSettings
from ratinglab.errors import UserError

ROOT = Path(__file__).parents[2]
GROUPS = {"dataset": DatasetSettings, "split": SplitSettings}


@pytest.mark.parametrize("group", GROUPS)
def test_shipped_files_are_valid_and_every_setting_is_documented(group):
    files = list((ROOT / "conf" / group).glob("*.yaml"))
    assert files
    for file in files:
        assert GROUPS[group].parse(yaml.safe_load(file.read_text())).name == file.stem
    documented = re.findall(rf"{group}\.(\w+)", (ROOT / "docs/data.md").read_text(encoding="utf-8"))
    assert set(documented) == set(GROUPS[group].model_fields) - {"name"}


def test_only_the_settings_that_apply_are_logged():
    logged = [SplitSettings(name=n).model_dump(exclude_none=True) for n in ("kfold", "holdout")]
    assert logged == [
        {"name": "kfold", "folds": 5, "validation": 0.1, "seed": 0},
        {"name": "holdout", "test": 0.2, "validation": 0.15, "seed": 0},
    ]


@pytest.mark.parametrize(
    ("group", "values", "message"),
    [
        ("split", {"name": "holdout", "folds": 3}, "split.folds=3 does not apply to split=holdout"),
        ("split", {"test": 0.3}, "split.test=0.3 does not apply to split=kfold"),
        ("split", {"folds": 1}, "split.folds=1: must be greater than or equal to 2"),
        ("split", {"name": "temporal", "test": 0.9}, "leave nothing to train on"),
        ("dataset", {"scale": 5}, "dataset.scale=5: must be [lowest,highest]"),
        ("dataset", {"scale": [5, 1]}, "the lowest below the highest"),
        ("dataset", {"separator": "tabs"}, "one of comma, semicolon, tab"),
        ("dataset", {"encoding": "klingon"}, "dataset.encoding=klingon: must name an encoding"),
        ("dataset", {"time_format": "dd/mm/yy"}, "must be a strptime format"),
    ],
)
def test_an_impossible_setting_is_named(group, values, message):
    with pytest.raises(UserError, match=re.escape(message)):
        GROUPS[group].parse(values, group)


def test_settings_and_a_repeated_prepare_import_nothing_heavy(desk):
    desk.prepare(desk.ordinary())
    script = """
import sys
from ratinglab.data.settings import DatasetSettings, SplitSettings
assert "numpy" not in sys.modules
from ratinglab.data.prepare import Workspace, prepare
prepared = prepare(DatasetSettings(name="file", path="ratings.csv"), SplitSettings(), Workspace())
assert len(prepared.rows) == 96
assert not {"pandas", "pyarrow", "tensorflow", "mlflow", "hydra"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=desk.root, check=True)
