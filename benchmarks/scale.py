"""Time for each rating and peak memory of `ratinglab train`, by model and size of data.

The ratings are generated, with long tails. Each model has its default settings under `heldout`,
but makes only a few passes. The time is that of a whole fit with its scoring, as its run records
it. Compiling would flatter the growth with size, so one worker fits two seeds and the second
counts. With --folds it is one k-fold trial on all cores instead.

    python benchmarks/scale.py [--rows 1e6 1e7] [--models mf mlp] [--folds 5]
"""

import argparse
import tempfile
from pathlib import Path

from measuring import measure

from ratinglab.tracking.store import Store
from ratinglab.workspace import Workspace

MODELS = ["single", "single_mean", "double", "mf", "mlp", "bias", "bayes_mf"]
EPOCHS = "train.epochs=4"
# The width of bayes_mf would otherwise grow with the data.
SHORT = {"bias": "", "bayes_mf": "model.sweeps=12 model.embedding=32"}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", nargs="+", type=float, default=[1e6, 1e7])
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument(
        "--folds",
        type=int,
    )
    options = parser.parse_args()
    fits = f"split.folds={options.folds}" if options.folds else "split=holdout seed=0,1 workers=1"

    print("model              rows  ns a rating  growth  command s  peak GB")
    with tempfile.TemporaryDirectory() as scratch:
        smallest = {}
        for rows in sorted(map(int, options.rows)):
            measure(
                f"python '{Path(__file__).with_name('synthetic.py').resolve()}' {rows} r.csv",
                scratch,
            )
            for model in options.models:
                name = f"{model}-{rows}"
                keys = f"{fits} model={model} {SHORT.get(model, EPOCHS)} experiment={name}"
                command = f"ratinglab train -m dataset=file dataset.path=r.csv {keys}"
                cost = measure(command, scratch, memory=True)
                store = Store.open(Workspace(Path(scratch)))
                last = next(store.runs(store.experiment(name)))
                each = last.data.metrics["seconds"] / (options.folds or 1) / rows * 1e9
                print(
                    f"{model:12} {rows:10,} {each:12.0f} "
                    f"{each / smallest.setdefault(model, each):6.2f}x "
                    f"{cost.seconds:10.1f} {cost.gigabytes:8.2f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
