"""Time and peak memory of reading, cleaning, splitting and storing ratings, by size.

Each measurement is a fresh process on a generated CSV file whose rows are in random order, the
reader's slowest case. "first" leaves out the imports, which would flatter the growth with size.

    python benchmarks/reading.py [--rows 1e6 1e7] [--split kfold] [--folder KEEP_FILES_HERE]
"""

import argparse
import importlib
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from ratinglab.data.prepare import prepare
from ratinglab.data.settings import DatasetSettings, SplitSettings
from ratinglab.workspace import Workspace


def generate(rows, path):
    importlib.import_module("synthetic").write(rows, path)


def measure(path, split):
    """Seconds for the imports, the first `prepare` and a repeat; and peak memory in GB."""
    marks = [time.perf_counter()]
    importlib.import_module("ratinglab.data.build")
    marks.append(time.perf_counter())
    with tempfile.TemporaryDirectory() as root:
        dataset = DatasetSettings(name="file", path=str(path))
        for _ in range(2):
            prepare(dataset, SplitSettings(name=split), Workspace(Path(root)))
            marks.append(time.perf_counter())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    return marks[1] - marks[0], marks[2] - marks[1], marks[3] - marks[2], gigabytes


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", nargs="+", type=float, default=[1e6, 1e7])
    parser.add_argument("--split", default="kfold", choices=["kfold", "holdout", "temporal"])
    parser.add_argument("--repeats", type=int, default=3, help="the median is shown")
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()

    print("      rows  file MB  imports s  first s  growth  repeat s  peak GB")
    with tempfile.TemporaryDirectory() as scratch:
        smallest = None
        for rows in sorted(map(int, arguments.rows)):
            path = (arguments.folder or Path(scratch)).resolve() / f"synthetic-{rows}.csv"
            if not path.exists():
                in_new_process(generate, rows, path)
            runs = [
                in_new_process(measure, path, arguments.split) for _ in range(arguments.repeats)
            ]
            imports, first, repeat, peak = sorted(runs, key=lambda run: run[1])[len(runs) // 2]
            smallest = smallest or first
            print(
                f"{rows:10,} {path.stat().st_size / 1e6:8.0f} {imports:10.2f} {first:8.2f} "
                f"{first / smallest:6.1f}x {repeat:9.2f} {peak:8.2f}"
            )


if __name__ == "__main__":
    main()
