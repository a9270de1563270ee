"""List the best items that users have not rated, with an exported model.

usage: ratinglab recommend from=DIR [user=ID] [top=10] [KEY=VALUE ...]

  from=DIR       an exported model, or models:/NAME@ALIAS
  user=ID        one user, or several as 196,22,7; default: those of ratings=, or else all
  top=N          items for each user; default: 10
  ratings=FILE   new users' ratings: item, rating and, for several users, user
  min_ratings=N  leave out the items that were trained on fewer ratings; default: 1
  output=FILE    .csv or .parquet: user, rank, item, title, prediction, known;
                 default: a table on a terminal, and CSV in a pipe

A user whom the model has never seen gets the items liked best overall, and `known` is false.

read_ratings.KEY says how to read ratings=, as dataset.KEY does for `train`.
"""

import csv
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

from ratinglab.commands.asking import AskingSettings, open_model, say
from ratinglab.config.command import command_settings
from ratinglab.serving.destination import check_file
from ratinglab.serving.settings import Ranking
from ratinglab.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd


class RecommendSettings(AskingSettings, Ranking):
    """The keys of conf/recommend.yaml."""

    user: str | None = None


def main(arguments: list[str]) -> int:
    settings = command_settings("recommend", arguments, RecommendSettings, Workspace())
    if settings.output:
        columns = {"user", "rank", "item", "prediction", "known"}
        check_file(settings.output, columns, [settings.ratings])
    recommender, ratings = open_model(settings)

    import pandas as pd

    from ratinglab.serving.ids import listed
    from ratinglab.serving.output import write
    from ratinglab.sweep.progress import counted

    users = _users(settings.user, recommender.users)
    sizes: list[int] = []
    unknown: list[str] = []

    def blocks() -> Iterator["pd.DataFrame"]:
        for block in recommender.recommendations(users, settings, ratings, say):
            sizes.append(len(block))
            unknown.extend(block["user"][~block["known"]].unique())
            yield block

    write(blocks(), settings.output)
    if unknown:
        say(
            f"{counted(len(unknown), 'unknown user')} ({listed(pd.Index(unknown))}) got the items "
            "that are liked best overall, marked known=false; ratings=FILE makes them personal."
        )
    if settings.output:
        say(f"Wrote {counted(sum(sizes), 'recommendation')} to {settings.output}.")
    elif not sum(sizes):
        say("There is no unrated item left to recommend.")
    return 0


def _users(typed: str | None, trained: Container[str]) -> list[str] | None:
    """An id that the model has is taken as it stands, even if it is `all` or holds a comma."""
    if typed is None or typed in trained:
        return None if typed is None else [typed]
    if typed == "all":
        return None
    listing = typed[1:-1] if typed.startswith("[") and typed.endswith("]") else typed
    return next(csv.reader(listing.splitlines()), None) or [""]
