"""Predicting and recommending beside Surprise, and the accuracy of new users.

    python benchmarks/serving.py speed name=ml-1m
    python benchmarks/serving.py speed name=ml-1m --models mf --surprise-users 6040
    python benchmarks/serving.py new-users

KEY=VALUE arguments are the `dataset.*` settings, and the current folder is the workspace.

`speed` times, on one core and after loading, a million random pairs and the top 10 of every user,
from text ids to text ids. Each model runs in a process of its own, whose peak memory is shown.
The pairs are timed twice on both sides, since a process's first call also pays for fresh memory.
The top 10 includes compiling. Surprise's default SVD is asked as its FAQ advises: `test` on the
pairs, or on each user's unrated items and then a sort. Its top 10 is timed on a sample of the users
and scaled. Training is cut short, which leaves the timings alone.

`new-users` holds a quarter of the users out of training, gives the model ten ratings of each, and
scores the rest of theirs. Surprise comes with the `bench` extra.
"""

import os

from ratinglab.sweep.worker import environment

os.environ |= environment()

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import ratinglab
from ratinglab.data.prepare import prepare
from ratinglab.data.settings import DatasetSettings, SplitSettings
from ratinglab.workspace import SHIPPED, Workspace

MODELS = sorted(file.stem for file in (SHIPPED / "model").glob("*.yaml"))
PAIRS, TOP, GIVEN = 1_000_000, 10, 10


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def random_pairs(users: pd.Index, items: pd.Index) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    sides = {"user": users, "item": items}
    return pd.DataFrame({k: ids.take(rng.integers(0, len(ids), PAIRS)) for k, ids in sides.items()})


def time_export(folder: Path) -> dict[str, float]:
    model = ratinglab.load(folder)
    pairs = random_pairs(model.users, model.item_ids)
    mine = dict.fromkeys(model.item_ids[:GIVEN], model.scale[1])
    timings = {
        "pairs_s": seconds(lambda: model.predict(pairs)),
        "again_s": seconds(lambda: model.predict(pairs)),
        "top_s": seconds(lambda: model.recommend(top=TOP)),
    }
    for name, ask in {
        "one_user_ms": {"users": model.users[0]},
        "new_user_ms": {"ratings": mine},
    }.items():
        timings[name] = 1000 * min(
            seconds(lambda ask=ask: model.recommend(**ask)) for _ in range(4)
        )
    return timings | {"peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6}


def time_surprise(ratings: pd.DataFrame, sample: int) -> dict[str, float]:
    import surprise

    reader = surprise.Reader(rating_scale=(ratings["rating"].min(), ratings["rating"].max()))
    trainset = surprise.Dataset.load_from_df(ratings, reader).build_full_trainset()
    model = surprise.SVD(n_epochs=1, random_state=0).fit(trainset)
    pairs = random_pairs(*(pd.Index(ratings[side].unique()) for side in ("user", "item")))
    testset = list(zip(pairs["user"].tolist(), pairs["item"].tolist(), [0] * PAIRS, strict=True))
    users = np.random.default_rng(0).permutation(trainset.n_users)[:sample].tolist()

    def top() -> None:
        unrated = []
        for user in users:  # `build_anti_testset`, for these users only
            rated, name = {item for item, _ in trainset.ur[user]}, trainset.to_raw_uid(user)
            unrated += [
                (name, trainset.to_raw_iid(i), 0) for i in trainset.all_items() if i not in rated
            ]
        found = defaultdict(list)
        for user, item, _, estimate, _ in model.test(unrated):
            found[user].append((item, estimate))
        for scored in found.values():
            scored.sort(key=lambda pair: -pair[1])
            del scored[TOP:]

    return {
        "pairs_s": seconds(lambda: model.test(testset)),
        "again_s": seconds(lambda: model.test(testset)),
        "top_s": seconds(top) * trainset.n_users / len(users),
    }


def apart(work: Callable[..., dict[str, float]], *arguments: object) -> dict[str, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        return process.submit(work, *arguments).result()


def speed(ratings: pd.DataFrame, models: list[str], sample: int, scratch: Path) -> pd.DataFrame:
    rows = {"surprise_svd": apart(time_surprise, ratings, sample)}
    lab = ratinglab.Lab(ratings, folder=scratch, quiet=True)
    for name in models:
        short = {"model.sweeps": 6} if name == "bayes_mf" else {"train.epochs": 1}
        rows[name] = apart(time_export, lab.fit(short, model=name).save(scratch / name))
    table = pd.DataFrame(rows).T
    for job in ("pairs", "again", "top"):
        table[f"{job}_ratio"] = table[f"{job}_s"]["surprise_svd"] / table[f"{job}_s"]
    print(f"Surprise's top {TOP} is scaled from {min(sample, ratings['user'].nunique()):,} users.")
    return table


def new_users(ratings: pd.DataFrame, models: list[str], scratch: Path) -> pd.DataFrame:
    """`no_ratings` is the same users' RMSE when the model is told nothing of them."""
    shuffled = ratings.sample(frac=1, random_state=0)
    held = shuffled["user"].isin(
        ratings["user"].drop_duplicates().sample(frac=0.25, random_state=0)
    )
    lab, new = ratinglab.Lab(shuffled[~held], folder=scratch, quiet=True), shuffled[held]
    early = new.groupby("user").cumcount() < GIVEN
    given, scored = new[early], new[~early]
    print(f"{scored['user'].nunique():,} new users, {len(scored):,} scored ratings")

    def rmse(found: pd.DataFrame) -> float:
        return float(np.sqrt(np.mean((found["prediction"] - scored["rating"]) ** 2)))

    rows = {}
    for name in models:
        model = lab.fit(model=name)
        rows[name] = {
            "no_ratings": rmse(model.predict(scored)),
            "ten_ratings": rmse(model.predict(scored, given, notify=lambda _: None)),
        }
    return pd.DataFrame(rows).T


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["speed", "new-users"])
    parser.add_argument("dataset", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--surprise-users", type=int, default=300)
    arguments = parser.parse_args()
    try:
        settings = dict(pair.partition("=")[::2] for pair in arguments.dataset)
        data = prepare(DatasetSettings.parse(settings), SplitSettings(), Workspace())
    except ratinglab.UserError as error:
        parser.error(str(error))
    rows = data.rows
    user, item = pd.Index(data.user_ids).take(rows.user), pd.Index(data.item_ids).take(rows.item)
    ratings = pd.DataFrame({"user": user, "item": item, "rating": rows.rating})
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.what == "speed":
            table = speed(ratings, arguments.models, arguments.surprise_users, Path(scratch))
        else:
            table = new_users(ratings, arguments.models, Path(scratch))
    print(table.to_string(float_format="{:.4f}".format, na_rep=""))


if __name__ == "__main__":
    main()
