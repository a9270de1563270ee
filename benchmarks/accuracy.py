"""Accuracy and CPU time of `bayes_mf` beside myFM and Surprise, on the same folds and one core.

    python benchmarks/accuracy.py
    python benchmarks/accuracy.py dataset=ml-1m --folds 1 2
    python benchmarks/accuracy.py dataset=anime dataset.min_user_ratings=20
    python benchmarks/accuracy.py dataset=file dataset.path=ratings.txt --methods bayes_mf myfm

KEY=VALUE arguments choose the data as for `ratinglab train`, in the current folder. Every
method trains on all rows outside the scored fold, and its predictions are clipped to the scale.
Seconds are CPU time for fitting and predicting, without imports. The peers come with the `bench`
extra.
"""

import os

for threads in ("OMP", "OPENBLAS", "MKL"):
    os.environ[f"{threads}_NUM_THREADS"] = "1"
os.environ |= {"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1", "TQDM_DISABLE": "1"}

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from ratinglab.config.grid import TEXT_KEYS, plan_sweep
from ratinglab.config.overrides import parse_overrides
from ratinglab.data.prepare import prepare
from ratinglab.data.prepared import Prepared, Role
from ratinglab.data.rows import Floats, Indices, Rows
from ratinglab.errors import UserError
from ratinglab.models.bayes_mf import BayesMF
from ratinglab.sweep.trial import Trial
from ratinglab.training.recipe import Recipe
from ratinglab.training.results import Errors
from ratinglab.training.scale import Scale
from ratinglab.workspace import Workspace

# Fits the training rows and predicts the pairs (user, item).
Method = Callable[[Rows, Scale, Indices, Indices], Floats]


def bayes_mf(**settings: int) -> Method:
    from ratinglab.training.fit import fit

    recipe = Recipe(BayesMF(name="bayes_mf", **settings))
    return lambda train, scale, user, item: fit(recipe, train, scale).predictor.predict(user, item)


def myfm(*, who_rated_what: bool) -> Method:
    """Gibbs sampling: rank 10 for 200 sweeps, or from 500,000 ratings on, rank 32 for 100."""
    from myfm import MyFMRegressor, RelationBlock

    def run(train: Rows, scale: Scale, user: Indices, item: Indices) -> Floats:
        shape = train.n_users, train.n_items
        rated = sparse.csr_matrix((np.ones(len(train)), (train.user, train.item)), shape)
        tables, groups = [], []
        for choices in (rated, rated.T.tocsr()):
            parts = [sparse.identity(choices.shape[0])]
            if who_rated_what:
                parts.append(sparse.diags(choices.getnnz(axis=1).clip(min=1) ** -0.5) @ choices)
            tables.append(sparse.hstack(parts, format="csr"))
            groups += [part.shape[1] for part in parts]

        def blocks(*ids: Indices) -> list[RelationBlock]:
            return [RelationBlock(i.tolist(), table) for i, table in zip(ids, tables, strict=True)]

        rank, sweeps = (10, 200) if len(train) < 500_000 else (32, 100)
        model = MyFMRegressor(rank=rank, random_seed=0).fit(
            None,
            train.rating.astype(np.float64),
            X_rel=blocks(train.user, train.item),
            group_shapes=groups,
            n_iter=sweeps,
        )
        return model.predict(None, X_rel=blocks(user, item))

    return run


def surprise(algorithm: str, **settings: int) -> Method:
    """One of Surprise's algorithms, with its defaults."""
    import surprise

    def run(train: Rows, scale: Scale, user: Indices, item: Indices) -> Floats:
        frame = pd.DataFrame({"user": train.user, "item": train.item, "rating": train.rating})
        # Its SGD takes the rows in the order given, and ours are sorted.
        frame = frame.sample(frac=1, random_state=0)
        data = surprise.Dataset.load_from_df(frame, surprise.Reader(rating_scale=scale))
        model = getattr(surprise, algorithm)(**settings).fit(data.build_full_trainset())
        pairs = zip(user.tolist(), item.tolist(), strict=True)
        return np.array([model.predict(*pair).est for pair in pairs])

    return run


METHODS: dict[str, Callable[[], Method]] = {
    "bayes_mf": bayes_mf,
    "bayes_mf_30_sweeps": partial(bayes_mf, sweeps=30),
    "myfm": partial(myfm, who_rated_what=True),
    "myfm_ids_only": partial(myfm, who_rated_what=False),
    "surprise_baseline": partial(surprise, "BaselineOnly", verbose=False),
    "surprise_svd": partial(surprise, "SVD", random_state=0),
    "surprise_svdpp": partial(surprise, "SVDpp", random_state=0),
}


def trial_of(arguments: list[str]) -> Trial:
    axes = parse_overrides(arguments, text=TEXT_KEYS, sweep=False)
    return plan_sweep(axes, Workspace()).trials[0]


def folds_of(arguments: list[str]) -> Prepared:
    trial = trial_of(arguments)
    return prepare(trial.dataset, trial.split, Workspace())


def measure(method: Method, data: Prepared, fold: int) -> dict[str, float]:
    """`known_rmse` leaves out the pairs whose user or item has no training rating."""
    held_out, scale = data.roles(fold - 1) == Role.TEST, Scale(*data.scale)
    train, test = data.rows[~held_out], data.rows[held_out]
    started = time.process_time()
    predicted = method(train, scale, test.user, test.item).clip(*scale)
    seconds = time.process_time() - started
    known = np.isin(test.user, train.user) & np.isin(test.item, train.item)
    return {
        **Errors.between(predicted, test.rating)._asdict(),
        "known_rmse": Errors.between(predicted[known], test.rating[known]).rmse,
        "cpu_seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    usual = ["bayes_mf", "bayes_mf_30_sweeps", "myfm", "surprise_svd"]
    parser.add_argument("dataset", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--folds", nargs="+", type=int, help="counted from 1; default: all")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=usual)
    arguments = parser.parse_args()
    try:
        methods = {name: METHODS[name]() for name in arguments.methods}
        data = folds_of(arguments.dataset)
    except ModuleNotFoundError as error:
        parser.error(f"{error}: install the peers with pip install -e '.[bench]'")
    except UserError as error:
        parser.error(str(error))
    print(*data.summary, sep="\n")

    every_fold = range(1, data.folds + 1)
    results, folds = [], arguments.folds or every_fold
    if not set(folds) <= set(every_fold):
        parser.error(f"--folds must be from 1 to {data.folds}")
    for fold in folds:
        for name, method in methods.items():
            scores = measure(method, data, fold)
            results.append({"method": name, **scores})
            print(f"fold {fold} {name}:", *(f"{k}={v:.4f}" for k, v in scores.items()), flush=True)
    print("\nMeans over folds", *folds)
    means = pd.DataFrame(results).groupby("method", sort=False).mean()
    print(means.to_string(float_format="{:.4f}".format, index_names=False))


if __name__ == "__main__":
    main()
