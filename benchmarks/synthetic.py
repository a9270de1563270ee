"""Made-up ratings with the shape of MovieLens, at any size.

Users' activity and items' popularity both have long tails, and no pair is repeated. A rating is a
mean, two biases, a product of rank 8 and noise, rounded to half stars, so models have something
to learn. Predicting the mean gives an RMSE of about 1.0, and no model can get much below 0.7.

    python benchmarks/synthetic.py ROWS OUTPUT.csv [--seed N]      # or OUTPUT.parquet
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

RANK = 8
BLOCK = 1_000_000


def shape(rows):
    """(users, items): 6,250 and 3,700 at a million rows; 187,500 and about 78,000 at 30 million."""
    return max(rows // 160, int(rows**0.5), 20), max(
        int(3700 * (rows / 1e6) ** 0.9), int(3 * rows**0.5), 40
    )


def generate(rows, seed=0):
    """An Arrow table of `rows` ratings in random order: userId, movieId, rating, timestamp."""
    rng = np.random.default_rng(seed)
    n_users, n_items = shape(rows)
    user, item = np.divmod(_pairs(rng, rows, n_users, n_items), n_items)

    user_bias, item_bias = rng.normal(0, 0.4, n_users), rng.normal(0, 0.45, n_items)
    spread = (0.5 / RANK**0.5) ** 0.5  # gives the product a standard deviation of 0.5
    taste = rng.normal(0, spread, (n_users, RANK)).astype(np.float32)
    traits = rng.normal(0, spread, (n_items, RANK)).astype(np.float32)
    rating = np.empty(rows, np.float32)
    for start in range(0, rows, BLOCK):
        u, i = user[start : start + BLOCK], item[start : start + BLOCK]
        liking = 3.5 + user_bias[u] + item_bias[i] + np.einsum("nk,nk->n", taste[u], traits[i])
        noisy = liking + rng.normal(0, 0.72, len(u))
        rating[start : start + BLOCK] = np.clip(np.rint(noisy * 2) / 2, 0.5, 5)

    time = rng.integers(900_000_000, 1_600_000_000, n_users)[user] + rng.integers(0, 10**8, rows)
    return pa.table({"userId": user + 1, "movieId": item + 1, "rating": rating, "timestamp": time})


def write(rows, path, seed=0):
    """Write `rows` ratings to `path`, as Parquet or CSV by its extension, and return the path."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    save = pyarrow.parquet.write_table if path.suffix == ".parquet" else pyarrow.csv.write_csv
    save(generate(rows, seed), path)
    return path


def _pairs(rng, rows, n_users, n_items):
    """Distinct pairs, each as user * n_items + item."""
    activity = 0.15 + np.minimum(rng.lognormal(-0.6, 1.15, n_users), 30)
    popularity = rng.permutation((np.arange(n_items) + 6 * n_items**0.5) ** -2.5)
    pairs = np.empty(0, np.int64)
    while len(pairs) < rows:
        draws = int((rows - len(pairs)) * 1.3) + 1000
        user = np.repeat(np.arange(n_users), rng.multinomial(draws, activity / activity.sum()))
        item = np.repeat(np.arange(n_items), rng.multinomial(draws, popularity / popularity.sum()))
        rng.shuffle(item)
        pairs = np.concatenate([pairs, user * n_items + item])
        pairs.sort()
        pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])]
    rng.shuffle(pairs)
    return pairs[:rows]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", type=lambda text: int(float(text)), help="such as 1e7")
    parser.add_argument("output", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    write(arguments.rows, arguments.output, arguments.seed)
