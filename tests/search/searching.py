"""Searches that take a second or two, and what they left in MLflow."""

import json
from pathlib import Path

from ratinglab.commands.tune import planned
from ratinglab.models.mf import MF
from ratinglab.sweep.progress import Progress
from ratinglab.sweep.search.launch import tune
from ratinglab.tracking.schema import Tag
from ratinglab.workspace import Workspace

DATA = "dataset=file dataset.path=ratings.csv workers=1"
# One shape, so one compiled program.
TINY = f"{DATA} model=mf model.embedding=4 train.batch_size=32"
BIAS = f"{DATA} model=bias"


def search(lab, arguments):
    """As `ratinglab tune`, on the shared worker and without the report."""
    workspace = Workspace(lab.folder)
    return tune(planned(arguments.split(), workspace), lab.pool, workspace, Progress())


def steps(lab, experiment="default"):
    """The complete runs of searches, by their numbers."""
    runs = [run for run in lab.runs(experiment, "FINISHED") if Tag.SEARCH in run.data.tags]
    return sorted(runs, key=lambda run: json.loads(run.data.tags[Tag.SEARCH_STEP])["number"])


def scored(lab, experiment="default"):
    return [run for run in lab.runs(experiment) if "rmse" in run.data.metrics]


def course(lab, experiment="default"):
    """What each trial tried, and how it ended."""
    return [
        (run.data.params, run.data.tags[Tag.OUTCOME], run.data.metrics["val_rmse"])
        for run in steps(lab, experiment)
    ]


class Traced(MF):
    """Python runs a formula only to build a program from it. This one leaves a line each time."""

    log: str

    def formula(self, net, user, item):
        with Path(self.log).open("a") as file:
            file.write(f"{self.embedding}\n")
        return super().formula(net, user, item)
