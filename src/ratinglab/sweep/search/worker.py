"""A search's task inside a worker process."""

from pathlib import Path

from ratinglab.data.prepared import Prepared
from ratinglab.sweep.search.pruning import Bar
from ratinglab.training.recipe import Recipe
from ratinglab.training.results import FoldResult


def try_fold(recipe: Recipe, folder: Path, fold: int, bar: Bar) -> FoldResult:
    from ratinglab.training.protocols import validate_fold

    return validate_fold(recipe, Prepared.open(folder), fold, bar)
