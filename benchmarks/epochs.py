"""Seconds for one epoch of the same work in Keras `fit` and in the engine, on the same core.

The work is a fold of MovieLens-100K under `protocol=paper`: 80,000 ratings, batches of 256, Adam,
SELU with alpha dropout, L2 on the whole tables. Compiling and scoring are left out on both sides.

    python benchmarks/epochs.py
"""

import os
import statistics

from ratinglab.sweep.worker import environment

os.environ.update(environment())
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

from floor import BATCH, floor_epoch, seconds
from keras_models import compiled_network

from ratinglab.config.grid import plan_sweep
from ratinglab.data.prepared import Role
from ratinglab.sweep.launch import prepare_jobs
from ratinglab.sweep.progress import Progress
from ratinglab.training.engine import Engine
from ratinglab.training.initial import initial_weights
from ratinglab.workspace import Workspace

AXES = {"model": ["single", "single_mean", "double"], "protocol": ["paper"], "dropout": ["low"]}


def keras_epoch(recipe, rows, **options):
    network = compiled_network(recipe, rows, **options)
    inputs = [rows.user, rows.item]
    # Three epochs in a call, so that `fit`'s own set-up hardly counts against it.
    return seconds(lambda: network.fit(inputs, rows.rating, BATCH, 3, 0, shuffle=False), 1) / 3


def main():
    workspace = Workspace()
    ratios = []
    print(f"{'model':12} {'Keras':>7} {'tuned':>7} {'engine':>7} {'floor':>7}   against each")
    for job in prepare_jobs(plan_sweep(AXES, workspace), workspace, Progress(quiet=True)):
        recipe, rows = job.trial.recipe, job.data.rows[job.data.roles(0) != Role.TEST]
        start = initial_weights(recipe.model, recipe.activation.init, rows, recipe.seed)
        ours = seconds(Engine(recipe, rows, start).epoch)
        plain = keras_epoch(recipe, rows)
        tuned = keras_epoch(recipe, rows, jit_compile=True, steps_per_execution=64)
        floor = floor_epoch(recipe.model.name, len(rows), rows.n_users + rows.n_items)
        ratios.append(plain / ours)
        print(
            f"{recipe.model.name:12} {plain:7.3f} {tuned:7.3f} {ours:7.3f} {floor:7.3f}   "
            f"{plain / ours:.1f}x, {tuned / ours:.1f}x, {ours / floor:.1f} times the floor"
        )
    print(f"Mean against Keras with default settings: {statistics.mean(ratios):.1f}x")


if __name__ == "__main__":
    main()
