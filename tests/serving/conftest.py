"""One workspace in which every shipped model is trained and exported, shared by these tests."""

import shlex
import shutil
from contextlib import chdir
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd
import pytest
from laboratory import Lab
from support import make_rows, plan

import ratinglab
from ratinglab import cli
from ratinglab.workspace import SHIPPED

MODELS = sorted(file.stem for file in (SHIPPED / "model").glob("*.yaml"))
SETTINGS = (
    "dataset=file dataset.path=ratings.csv split=holdout workers=1 "
    "model.embedding=4 train.epochs=8 train.batch_size=32 optimizer.lr=0.02 "
    f"model={','.join(MODELS)}"
)

# Ids that a number, a spreadsheet or a careless CSV writer would change, and titles likewise.
USERS = ["1", "16777217", "16777216", "007", "7", "-x", "Zoë, Z"]
ITEMS = ["0104257", "104257", "1e3", "1000", "=A1", 'say "hi"']
TITLES = ["<script>x</script>", "=1+1", "50% & a_b", 'Amélie, "the" film', "-1", "@home"]


def awkward_ratings():
    rows = make_rows(users=120, items=70, each=30)
    users = pd.Index([*USERS, *(f"u{n}" for n in range(len(USERS), rows.n_users))])
    items = pd.Index([*ITEMS, *(f"i{n}" for n in range(len(ITEMS), rows.n_items))])
    titles = pd.Index([*TITLES, *(f"Film {n}" for n in range(len(TITLES), rows.n_items))])
    columns = {"user": users[rows.user], "item": items[rows.item], "rating": rows.rating}
    return pd.DataFrame(columns | {"title": titles[rows.item]})


@dataclass
class Study(Lab):
    """A workspace whose experiment `default` holds a trial of each model."""

    ratings: pd.DataFrame = field(default_factory=awkward_ratings)
    loaded: dict = field(default_factory=dict)

    @cached_property
    def trial_of(self):
        return {trial.recipe.model.name: trial for trial in plan(SETTINGS, self.folder).trials}

    @cached_property
    def run_of(self):
        return {run.data.params["model"]: run for run in self.runs()}

    def exported(self, model):
        folder = self.folder / "exports" / model
        if not folder.exists():
            run = self.run_of[model].info.run_id
            with chdir(self.folder):
                assert cli.main(["export", f"run={run}", f"output={folder}"]) == 0
        return folder

    def model(self, name):
        if name not in self.loaded:
            self.loaded[name] = ratinglab.load(self.exported(name))
        return self.loaded[name]


@pytest.fixture(scope="session")
def study(tmp_path_factory, empty_database, pool):
    study = Study(tmp_path_factory.mktemp("study"), pool)
    shutil.copy(empty_database, study.folder)
    study.ratings.to_csv(study.folder / "ratings.csv", index=False)
    study.sweep(base=SETTINGS)
    return study


@pytest.fixture(params=MODELS)
def name(request):
    return request.param


@pytest.fixture
def command(capfd):
    """Run `ratinglab ARGUMENTS` in a folder, and return what it wrote to each stream."""

    def run(arguments, folder, status=0):
        capfd.readouterr()
        with chdir(folder):
            found = cli.main(shlex.split(arguments))
        streams = capfd.readouterr()
        assert found == status, streams
        if status:
            assert streams.err.splitlines()[-1].startswith("error: ")
        return streams

    return run
