"""`mf` beside Surprise's SVD: accuracy and wall time for five folds on the same two processes.

    python benchmarks/mf.py
    python benchmarks/mf.py dataset.path=data/ml-1m/ratings.dat

KEY=VALUE arguments choose the data as for `ratinglab train`; the default is MovieLens-1M. Each
method starts from the prepared folds. Its time includes starting its processes, imports, compiling,
fitting and scoring. SVD trains on all rows outside the scored fold; `mf` holds a tenth of those
back to pick its epoch. Surprise comes with the `bench` extra.
"""

import argparse
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import accuracy

from ratinglab.data.prepared import Prepared
from ratinglab.errors import UserError
from ratinglab.sweep.pool import Pool
from ratinglab.sweep.worker import run_fold
from ratinglab.workspace import Workspace

PROCESSES = 2
# Chosen on MovieLens-1M's validation rows.
SHORT = "model.embedding=32 train.epochs=4 train.batch_size=1024 optimizer.lr=0.01 train.l2=0.06"

Scores = list[dict[str, float]]


def svd_fold(data: Prepared, fold: int) -> dict[str, float]:
    return accuracy.measure(accuracy.METHODS["surprise_svd"](), data, fold + 1)


def svd(data: Prepared) -> Scores:
    with ProcessPoolExecutor(PROCESSES, get_context("spawn")) as pool:
        return list(pool.map(partial(svd_fold, data), range(data.folds)))


def mf(settings: str, data: Prepared) -> Scores:
    with Pool(Workspace()) as pool:
        pool.size = PROCESSES
        trial = accuracy.trial_of(["model=mf", *settings.split()])
        fits = [pool.submit(run_fold, trial.recipe, data.folder, n) for n in range(data.folds)]
        return [fit.result().scores for fit in fits]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset", nargs="*", metavar="KEY=VALUE")
    try:
        data = accuracy.folds_of(["dataset=ml-1m", *parser.parse_args().dataset])
    except UserError as error:
        parser.error(str(error))
    print(*data.summary, f"\nshort: {SHORT}\n", sep="\n")

    methods = {
        "Surprise SVD": svd,
        "mf, defaults": partial(mf, ""),
        "mf, short": partial(mf, SHORT),
    }
    print(f"{'':14}{'RMSE':>8}{'MAE':>8}{'seconds':>9}{'of SVD':>8}")
    times = []
    for name, method in methods.items():
        started = time.perf_counter()
        folds = method(data)
        times.append(time.perf_counter() - started)
        rmse, mae = (statistics.fmean(fold[key] for fold in folds) for key in ("rmse", "mae"))
        print(f"{name:14}{rmse:8.4f}{mae:8.4f}{times[-1]:9.1f}{times[-1] / times[0]:8.0%}")


if __name__ == "__main__":
    main()
