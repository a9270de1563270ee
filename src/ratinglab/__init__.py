"""An experiment-tracked lab for rating-prediction recommenders.

    lab = ratinglab.Lab(ratings)          # a data frame with the columns user, item and rating
    lab.sweep(model=["bias", "mf"])
    lab.refit().recommend("196")

The names below are imported when first used, so that importing this package takes no time.
"""

import importlib
from typing import TYPE_CHECKING, Any

from ratinglab.environment import quieten

if TYPE_CHECKING:
    from ratinglab.api import Lab
    from ratinglab.errors import UserError
    from ratinglab.serving.loading import load
    from ratinglab.serving.recommender import Recommender

__all__ = ["Lab", "Recommender", "UserError", "load"]

_HOMES = {
    "Lab": "api",
    "Recommender": "serving.recommender",
    "UserError": "errors",
    "load": "serving.loading",
}

quieten()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
