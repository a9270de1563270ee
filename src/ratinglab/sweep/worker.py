"""What runs inside a worker process. TensorFlow is imported there, never in the parent."""

import os
import signal
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ratinglab.training.recipe import Recipe
    from ratinglab.training.results import FoldResult


def environment() -> dict[str, str]:
    """One thread for each worker, so that results do not depend on how many there are."""
    threads = ["OMP", "OPENBLAS", "MKL", "NUMBA"]
    return {
        **{f"{library}_NUM_THREADS": "1" for library in threads},
        "TF_NUM_INTRAOP_THREADS": "1",
        "TF_NUM_INTEROP_THREADS": "1",
        # Huge pages, where glibc has them: fewer faults each epoch, fewer misses in large tables.
        "GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"),
        "XLA_FLAGS": f"--xla_cpu_prefer_vector_width=512 {os.environ.get('XLA_FLAGS', '')}",
    }


def settle_in(parent: int, log: Path) -> None:
    """Leave interrupts to the parent, never outlive it, and keep native chatter off its screen."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    with log.open("ab") as file:
        os.dup2(file.fileno(), 2)


def run_fold(recipe: "Recipe", folder: Path, fold: int) -> "FoldResult":
    from ratinglab.data.prepared import Prepared
    from ratinglab.training.protocols import evaluate_fold

    return evaluate_fold(recipe, Prepared.open(folder), fold)


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
