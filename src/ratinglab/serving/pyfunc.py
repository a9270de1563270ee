"""What MLflow loads: `mlflow.pyfunc.load_model` and `mlflow models serve` both end here."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, ColSpec, ParamSchema, ParamSpec, Schema

from ratinglab.data.reading.columnar import FRAME
from ratinglab.errors import UserError
from ratinglab.serving import storage
from ratinglab.serving.recommender import Recommender

# A request is answered in one piece, so it must not be able to exhaust the server's memory.
MOST_RECOMMENDATIONS, MOST_NEW_USERS = 1_000_000, 10_000


def signature(titles: bool) -> ModelSignature:
    """Pairs are scored, unless `top` asks for recommendations."""
    inputs = [
        ColSpec("string", "user"),
        ColSpec("string", "item", required=False),
        # {item: rating}. As a map of doubles, MLflow would refuse both 4 and a row without any.
        ColSpec(AnyType(), "ratings", required=False),
    ]
    outputs = [
        ColSpec("string", "user"),
        ColSpec("long", "rank", required=False),
        ColSpec("string", "item"),
        *[ColSpec("string", "title", required=False)] * titles,
        ColSpec("float", "prediction"),
        ColSpec("boolean", "known"),
    ]
    params = [ParamSpec("top", "long", 0), ParamSpec("min_ratings", "long", 1)]
    return ModelSignature(Schema(inputs), Schema(outputs), ParamSchema(params))


@dataclass(frozen=True)
class Served:
    recommender: Recommender

    def predict(self, request: pd.DataFrame, params: Mapping[str, Any]) -> pd.DataFrame:
        """Only an `MlflowException` reaches the client with its message."""
        try:
            return self._answer(request, params["top"], params["min_ratings"])
        except UserError as error:
            message = str(error).replace(FRAME, "the request")
            raise MlflowException.invalid_parameter_value(message) from None

    def _answer(self, request: pd.DataFrame, top: int, min_ratings: int) -> pd.DataFrame:
        ids = request.filter(["user", "item"])
        for name, column in ids.items():
            for cell in column if column.dtype == object else ():
                if pd.api.types.is_list_like(cell) or isinstance(cell, bool):
                    raise UserError(f"each {name} must be one id, got {cell!r:.80}")
        if ("item" in ids) == bool(top):
            raise UserError(
                'give either the columns user and item, to predict, or user and "params": '
                '{"top": 10}, to recommend'
            )
        ratings = _ratings(request)
        if not top:
            return self.recommender.predict(ids, ratings)
        if (size := len(ids) * min(top, len(self.recommender.item_ids))) > MOST_RECOMMENDATIONS:
            raise UserError(
                f"a request gets at most {MOST_RECOMMENDATIONS:,} recommendations, and this one "
                f"asks for {size:,}; send fewer users at a time"
            )
        return self.recommender.recommend(ids["user"], top, ratings, min_ratings)


def _ratings(request: pd.DataFrame) -> pd.DataFrame | None:
    """The new users' ratings, gathered from whichever of their rows have any."""
    if "ratings" not in request:
        return None
    rows = []
    for user, given in request.dropna(subset="ratings")[["user", "ratings"]].to_numpy():
        if not isinstance(given, Mapping):
            raise UserError(f'ratings must be such as {{"ITEM": 4.5}}, got {given!r:.80}')
        rows += [(user, item, rating) for item, rating in given.items()]
    ratings = pd.DataFrame(rows, columns=["user", "item", "rating"], dtype=object)
    if (count := ratings["user"].nunique()) > MOST_NEW_USERS:
        raise UserError(f"a request holds at most {MOST_NEW_USERS:,} new users, got {count:,}")
    return ratings if rows else None


def _load_pyfunc(path: str) -> Served:
    """The name that MLflow looks for in a loader module."""
    return Served(storage.read(Path(path)))
