"""A yardstick for an epoch under `protocol=paper`: its bare arithmetic, in compiled kernels.

That is one fused Adam pass over the table at each step, plus `double`'s three matrix products in
BLAS. Set the thread counts before importing this.
"""

import statistics
import time

import numba
import numpy as np

BATCH = 256


def seconds(epoch, repeats=5):
    """The median, after one call to warm up."""
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        epoch()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


@numba.njit(error_model="numpy")
def fused_adam(weights, mean, square):
    f = np.float32
    for at in range(len(weights)):
        gradient = f(2e-4) * weights[at] + f(1e-3)
        mean[at] += f(0.1) * (gradient - mean[at])
        square[at] += f(0.001) * (gradient * gradient - square[at])
        weights[at] -= f(1e-3) * mean[at] / (np.sqrt(square[at]) + f(1e-7))


def floor_epoch(model, ratings, ids):
    state = np.full((3, ids * 101), 0.1, np.float32)
    x, kernel = np.ones((BATCH, 200), np.float32), np.ones((200, 128), np.float32)

    def epoch():
        for _ in range(0, ratings, BATCH):
            fused_adam(*state)
            if model == "double":
                hidden = x @ kernel
                _ = x.T @ hidden, hidden @ kernel.T

    return seconds(epoch)
