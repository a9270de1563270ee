"""Small generated ratings, and ways to drive the product as its users do."""

import ast
import subprocess
import sys
from pathlib import Path

import numpy as np

from ratinglab.config.grid import TEXT_KEYS, plan_sweep
from ratinglab.config.overrides import parse_overrides
from ratinglab.data.rows import Rows
from ratinglab.workspace import Workspace

PROJECT = Path(__file__).parents[1]

# Arguments for a trial that takes a fraction of a second on `write_ratings`'s file.
SMALL = (
    "dataset=file dataset.path=ratings.csv split.folds=2 workers=1 "
    "model.embedding=4 train.epochs=3 train.batch_size=16"
)


def make_rows(users=60, items=40, each=20, seed=0):
    """Ratings from 1 to 5, grouped by user, made of biases, two factors and noise."""
    rng = np.random.default_rng(seed)
    user = np.repeat(np.arange(users), each)
    item = np.concatenate([rng.choice(items, each, replace=False) for _ in range(users)])
    p, q = rng.normal(0, 0.6, (users, 3)), rng.normal(0, 0.6, (items, 3))
    signal = 3.2 + p[user, 0] + q[item, 0] + (p[user, 1:] * q[item, 1:]).sum(axis=1)
    rating = np.clip(np.round(signal + rng.normal(0, 0.3, len(user))), 1, 5)
    return Rows(user.astype("int32"), item.astype("int32"), rating.astype("float32"), users, items)


def write_ratings(folder, rows=None, name="ratings.csv"):
    rows = rows or make_rows()
    lines = [f"u{u},i{i},{r:g}" for u, i, r in zip(rows.user, rows.item, rows.rating, strict=True)]
    (folder / name).write_text("\n".join(["user,item,rating", *lines, ""]))
    return folder / name


def plan(arguments, folder=PROJECT):
    axes = parse_overrides(arguments.split(), text=TEXT_KEYS, sweep=True)
    return plan_sweep(axes, Workspace(folder), f"ratinglab train -m {arguments}")


def recipe(arguments):
    (trial,) = plan(arguments).trials
    return trial.recipe


def start(arguments, folder, **options):
    """The `ratinglab` command as a process, with both its streams in `stdout`."""
    command = [sys.executable, "-m", "ratinglab", *arguments.split()]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, cwd=folder, **streams, **options)


def finish(process, status=0):
    output, _ = process.communicate(timeout=240)
    assert process.returncode == status, output
    return output


def run(arguments, folder, status=0, **options):
    return finish(start(arguments, folder, **options), status)


def imports(file):
    """Every module that a source file may name in its imports."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
            yield node.module
