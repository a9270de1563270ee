"""Time for each rating and peak memory of `ratinglab train`, by model and size of data.

The ratings are generated, with long tails. Each model has its default settings under `heldout`,
but for the number of passes. The time is that of the fit with its scoring, as its run records it,
for each rating and pass; a fit at the smallest size makes more passes, so that compiling weighs
the same at every size.

    python benchmarks/scale.py [--rows 1e6 1e7] [--models mf mlp] [--folds 5]
"""

import argparse
import tempfile
from pathlib import Path

from measuring import measure

from ratinglab.tracking.store import Store
from ratinglab.workspace import Workspace

MODELS = ["single", "single_mean", "double", "mf", "mlp", "bias", "bayes_mf"]
WORK = 3e7  # ratings times passes


def passes_of(model, rows):
    """The settings that give this much `WORK`, and the passes that they make."""
    passes = max(round(WORK / rows), 1)
    if model == "bias":
        return "", 1
    if model == "bayes_mf":  # Its width would otherwise grow with the data.
        return f"model.sweeps={passes * 2} model.embedding=32", passes * 2
    return f"train.epochs={passes} train.patience={passes}", passes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", nargs="+", type=float, default=[1e6, 1e7])
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--folds", type=int, help="k-fold on all cores, not one holdout fit")
    options = parser.parse_args()
    split = f"split.folds={options.folds}" if options.folds else "split=holdout"

    print("model              rows  passes  ns a rating  growth  command s  peak GB")
    with tempfile.TemporaryDirectory() as scratch:
        smallest = {}
        for rows in sorted(map(int, options.rows)):
            measure(
                f"python '{Path(__file__).with_name('synthetic.py').resolve()}' {rows} r.csv",
                scratch,
            )
            for model in options.models:
                settings, passes = passes_of(model, rows)
                name = f"{model}-{rows}"
                data = f"dataset=file dataset.path=r.csv {split} experiment={name}"
                cost = measure(
                    f"ratinglab train {data} model={model} {settings}", scratch, memory=True
                )
                store = Store.open(Workspace(Path(scratch)))
                (run,) = store.runs(store.experiment(name), "")
                each = run.data.metrics["seconds"] / (options.folds or 1) / passes / rows * 1e9
                print(
                    f"{model:12} {rows:10,} {passes:7} {each:12.0f} "
                    f"{each / smallest.setdefault(model, each):6.2f}x "
                    f"{cost.seconds:10.1f} {cost.gigabytes:8.2f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
