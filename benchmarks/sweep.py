"""A sample of the paper's grid: the whole `ratinglab train -m` command against Keras `fit`.

The sample is every model, optimizer and dropout level: 27 trials of five folds on MovieLens-100K,
with the activations spread over them. Every side runs the same epochs on the same folds, scores
each epoch, and has one single-threaded process for each core. Every clock includes start-up and
compiling. Only ratinglab's includes reading the data, Hydra and MLflow.

    python benchmarks/sweep.py [--epochs 10]

Nearly all of its time goes to Keras.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import loky
import numpy as np
from measuring import measure

from ratinglab.config.grid import plan_sweep
from ratinglab.data.prepared import Role
from ratinglab.sweep.launch import prepare_jobs
from ratinglab.sweep.progress import Progress
from ratinglab.sweep.worker import environment
from ratinglab.tracking.store import Store
from ratinglab.workspace import Workspace

STUDY = """
grid:
  protocol: paper
  model: [double, single, single_mean]
  optimizer: [sgd, adam, rmsprop]
  dropout: [none, low, high]
  train.epochs: {epochs}
  train.patience: {epochs}
within:
  optimizer=sgd: {{optimizer.lr: 0.02, optimizer.momentum: 0.5}}
  optimizer=adam: {{optimizer.lr: 0.001}}
  optimizer=rmsprop: {{optimizer.lr: 0.001}}
  dropout=none: {{activation: elu}}
  dropout=low: {{activation: relu}}
  dropout=high: {{activation: selu}}
"""
BASELINES = {
    "Keras, default settings": {},
    "Keras, jit_compile and steps_per_execution=64": {
        "jit_compile": True,
        "steps_per_execution": 64,
    },
}


def keras_fit(recipe, training, scored, options):
    """The scored fold's lowest MAE over the epochs."""
    import keras
    from keras_models import compiled_network

    keras.utils.clear_session()
    keras.utils.set_random_seed(recipe.seed)
    network = compiled_network(recipe, training, metrics=["mae"], **options)
    history = network.fit(
        [training.user, training.item],
        training.rating,
        recipe.train.batch_size,
        recipe.train.epochs,
        verbose=0,
        validation_data=([scored.user, scored.item], scored.rating),
        shuffle=False,
    )
    return min(history.history["val_mae"])


def floor_fit(recipe, training, scored, options):
    """Seconds."""
    from floor import floor_epoch

    ids = training.n_users + training.n_items
    return recipe.train.epochs * floor_epoch(recipe.model.name, len(training), ids)


def on_workers(task, fits, options=None):
    """The wall time of `task` over all `fits`, and its results."""
    os.environ.pop("TF_ENABLE_ONEDNN_OPTS", None)  # Keras gets TensorFlow's default, not ours.
    started = time.perf_counter()
    with loky.ProcessPoolExecutor(loky.cpu_count(), env=environment()) as pool:
        futures = [pool.submit(task, *fit, options) for fit in fits]
        results = [future.result() for future in futures]
        return time.perf_counter() - started, results


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--epochs", type=int, default=10)
    epochs, cores = parser.parse_args().epochs, loky.cpu_count()
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch))
        (workspace.conf / "study").mkdir(parents=True)
        (workspace.conf / "study" / "sample.yaml").write_text(STUDY.format(epochs=epochs))
        sweep = plan_sweep({"study": ["sample"]}, workspace)
        fits = []
        for job in prepare_jobs(sweep, workspace, Progress(quiet=True)):
            for scored in (job.data.roles(fold) == Role.TEST for fold in range(job.data.folds)):
                fits.append((job.trial.recipe, job.data.rows[~scored], job.data.rows[scored]))
        shutil.rmtree(workspace.state)  # The download stays; the command reads and splits anew.

        ours = measure(f"ratinglab train -m study=sample workers={cores}", scratch).seconds
        store = Store.open(workspace)
        mae = statistics.fmean(
            run.data.metrics["mae"] for run in store.runs(store.experiment("sample"), "")
        )
    print(f"{len(fits)} fits of {epochs} epochs on {cores} cores")
    print(f"{'ratinglab':46} {ours:7.1f} s  mean MAE {mae:.4f}", flush=True)
    floor = np.mean(on_workers(floor_fit, fits[::15])[1]) * len(fits) / cores
    print(f"{'The floor':46} {floor:7.1f} s  ratinglab takes {ours / floor:.1f} times that")
    for name, options in BASELINES.items():
        seconds, maes = on_workers(keras_fit, fits, options)
        print(
            f"{name:46} {seconds:7.1f} s  mean MAE {np.mean(maes):.4f}  {seconds / ours:.1f}x",
            flush=True,
        )


if __name__ == "__main__":
    main()
