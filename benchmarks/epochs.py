"""Seconds for one epoch of the same work in Keras `fit` and in the engine, on the same core.

The work is a fold of MovieLens-100K under `protocol=paper`: 80,000 ratings, batches of 256, Adam,
SELU with alpha dropout, L2 on the whole tables. Compiling and scoring are left out on both sides.
The floor is the arithmetic that no implementation can avoid: one fused Adam pass over the table at
each step, plus `double`'s three matrix products in BLAS.

    python benchmarks/epochs.py
"""

import os
import statistics
import time

from ratinglab.sweep.worker import environment

os.environ.update(environment())
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import numba
import numpy as np
from keras_models import make_network, make_optimizer

from ratinglab.config.grid import plan_sweep
from ratinglab.data.prepared import Role
from ratinglab.sweep.launch import prepare_jobs
from ratinglab.sweep.progress import Progress
from ratinglab.training.engine import Engine
from ratinglab.training.initial import initial_weights
from ratinglab.workspace import Workspace

AXES = {"model": ["single", "single_mean", "double"], "protocol": ["paper"], "dropout": ["low"]}
BATCH = 256


def seconds(epoch, repeats=5):
    """The median, after one call to warm up."""
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        epoch()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def keras_epoch(recipe, rows, **options):
    network = make_network(
        recipe.model.name,
        recipe.activation.name,
        users=rows.n_users,
        items=rows.n_items,
        mean=float(rows.rating.mean()),
        dropout=recipe.dropout,
    )
    network.compile(make_optimizer("adam", recipe.optimizer.lr), "mse", **options)
    inputs = [rows.user, rows.item]
    # Three epochs in a call, so that `fit`'s own set-up hardly counts against it.
    return seconds(lambda: network.fit(inputs, rows.rating, BATCH, 3, 0, shuffle=False), 1) / 3


@numba.njit(error_model="numpy")
def fused_adam(weights, mean, square):
    f = np.float32
    for at in range(len(weights)):
        gradient = f(2e-4) * weights[at] + f(1e-3)
        mean[at] += f(0.1) * (gradient - mean[at])
        square[at] += f(0.001) * (gradient * gradient - square[at])
        weights[at] -= f(1e-3) * mean[at] / (np.sqrt(square[at]) + f(1e-7))


def floor_epoch(model, rows):
    state = np.full((3, (rows.n_users + rows.n_items) * 101), 0.1, np.float32)
    x, kernel = np.ones((BATCH, 200), np.float32), np.ones((200, 128), np.float32)

    def epoch():
        for _ in range(0, len(rows), BATCH):
            fused_adam(*state)
            if model == "double":
                hidden = x @ kernel
                _ = x.T @ hidden, hidden @ kernel.T

    return seconds(epoch)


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
        floor = floor_epoch(recipe.model.name, rows)
        ratios.append(plain / ours)
        print(
            f"{recipe.model.name:12} {plain:7.3f} {tuned:7.3f} {ours:7.3f} {floor:7.3f}   "
            f"{plain / ours:.1f}x, {tuned / ours:.1f}x, {ours / floor:.1f} times the floor"
        )
    print(f"Mean against Keras with default settings: {statistics.mean(ratios):.1f}x")


if __name__ == "__main__":
    main()
