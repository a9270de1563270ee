"""What `predict` and `recommend` share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from ratinglab.errors import UserError
from ratinglab.serving.loading import load
from ratinglab.serving.settings import ReadRatings, WithPaths

if TYPE_CHECKING:
    from ratinglab.data.queries import UserRatings
    from ratinglab.serving.recommender import Recommender


class AskingSettings(WithPaths):
    source: str | None = Field(None, alias="from")
    output: Path | None = None
    ratings: Path | None = None
    read_ratings: ReadRatings = ReadRatings()


def open_model(settings: AskingSettings) -> "tuple[Recommender, UserRatings | None]":
    """The model, and any new users' ratings, which must lie on its scale."""
    if not settings.source:
        raise UserError("from= is required: the folder that `ratinglab export` made")
    recommender = load(settings.source)
    if settings.ratings is None:
        return recommender, None
    from ratinglab.data.queries import read_user_ratings

    ratings = read_user_ratings(settings.ratings, recommender.scale, settings.read_ratings)
    say("\n".join(ratings.summary))
    return recommender, ratings


def say(text: str) -> None:
    """On standard error, since the results may be going to standard output."""
    print(text, file=sys.stderr)
