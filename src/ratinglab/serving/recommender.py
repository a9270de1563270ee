"""A fitted model that speaks in ids. The commands, the server and notebooks all ask this class."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ratinglab.data.queries import Pairs, UserRatings, read_pairs, read_user_ratings
from ratinglab.data.rows import Indices
from ratinglab.errors import UserError
from ratinglab.serving.audience import Audience, positions
from ratinglab.serving.ids import as_ids, listed
from ratinglab.serving.newcomers import newcomers
from ratinglab.serving.prior import Prior
from ratinglab.serving.settings import FROM_PYTHON, Ranking

if TYPE_CHECKING:
    from ratinglab.serving.own_code import OwnCode

Table: TypeAlias = pd.DataFrame | Path | str
Ratings: TypeAlias = Table | Mapping[Any, float] | UserRatings
Notify: TypeAlias = Callable[[str], None]

NEW = "new"  # the id of a new user who was given none
ROWS = 1 << 17  # about how many recommendations are made at a time


def _warn(notice: str) -> None:
    warnings.warn(notice, stacklevel=2)


@dataclass(frozen=True, eq=False, repr=False)
class Recommender:
    """Predicts ratings and recommends items, for trained users and for new ones.

    Ids may be given as text or as numbers, and always come back as text.

    Attributes:
        facts: `settings`, `epochs`, `ratings` (their number), `data_digest`, and the `run` that
            chose the settings, if one did.
        code: The code of a user's own model, if it was loaded along with the weights.
    """

    trained: Audience
    item_ids: "pd.Index[str]"
    titles: "pd.Index[str] | None"
    prior: Prior
    facts: dict[str, Any] = field(default_factory=dict)
    code: "OwnCode | None" = None

    def __repr__(self) -> str:
        sizes = f"{len(self.users):,} users, {len(self.item_ids):,} items"
        return f"<Recommender: {self.trained.predictor.model.name}, {sizes}>"

    @property
    def users(self) -> "pd.Index[str]":
        """The ids of the trained users."""
        return self.trained.ids

    @property
    def items(self) -> pd.DataFrame:
        """A row for each item: `item`, `title` if there are titles, and its number of `ratings`."""
        return pd.DataFrame({**self._described(slice(None)), "ratings": self._item_counts})

    @property
    def scale(self) -> tuple[float, float]:
        """The lowest and the highest rating."""
        return self.trained.predictor.scale

    def predict(
        self, pairs: Table | Pairs, ratings: Ratings | None = None, notify: Notify = _warn
    ) -> pd.DataFrame:
        """`user`, `item`, `prediction` and `known`, for each of `pairs` in order.

        A pair whose user or item the model has never seen gets the mean rating plus the offset of
        its known side, and `known` is False.

        Args:
            pairs: A data frame, whose index is kept, or a file.
            ratings: New users' ratings, as for `recommend`. Without a user column they belong to
                the one user in `pairs` who was not trained.
            notify: Is told of ratings that could not be used.
        """
        read = pairs if isinstance(pairs, Pairs) else read_pairs(pairs, FROM_PYTHON)
        users, items = pd.Index(read.user_ids), pd.Index(read.item_ids)
        audiences = self._audiences(ratings, users, notify)
        item = positions(self.item_ids, items)[read.item]
        prediction, known = np.empty(len(read), np.float32), np.empty(len(read), bool)
        for audience, own, user in _shared_out(audiences, users):
            rows = slice(None) if own.all() else own[read.user]
            asked = user[read.user[rows]], item[rows]
            prediction[rows] = audience.predictor.predict(*asked)
            known[rows] = audience.predictor.known(*asked)
        ids = {"user": users.take(read.user), "item": items.take(read.item)}
        index = pairs.index if isinstance(pairs, pd.DataFrame) else None
        return pd.DataFrame({**ids, "prediction": prediction, "known": known}, index, copy=False)

    def recommend(
        self,
        users: Any = None,
        top: int = 10,
        ratings: Ratings | None = None,
        min_ratings: int = 1,
        notify: Notify = _warn,
    ) -> pd.DataFrame:
        """The best items that each user has not rated, best first.

        The columns are `user`, `rank`, `item`, `title` (if there are titles), `prediction` and
        `known`. An unknown user gets the items that are liked best overall, and `known` is False.

        Args:
            users: One id or several. By default the users of `ratings`, or else all trained ones.
            top: How many items each user gets, unless fewer are left.
            ratings: New users' ratings: `{item: rating}`, or a data frame or file with the columns
                item, rating and, for several users, user. The model itself does not change.
            min_ratings: Leaves out the items that were trained on fewer ratings.
            notify: Is told of ratings that could not be used.
        """
        ranking = Ranking.parse({"top": top, "min_ratings": min_ratings})
        return pd.concat(self.recommendations(users, ranking, ratings, notify), ignore_index=True)

    def recommendations(
        self, users: Any, ranking: Ranking, ratings: Ratings | None = None, notify: Notify = _warn
    ) -> Iterator[pd.DataFrame]:
        """As `recommend`, in blocks of whole users, so that memory stays bounded."""
        from ratinglab.serving.ranking import best_items

        allowed = self._item_counts >= ranking.min_ratings
        if not allowed.any():
            most = self._item_counts.max()
            raise UserError(f"min_ratings={ranking.min_ratings}: no item has more than {most:,}")
        asked = None if users is None else as_ids(users)
        audiences = self._audiences(ratings, asked, notify)
        asked = audiences[-1].ids if asked is None else asked
        step = max(ROWS // min(ranking.top, len(allowed)), 1)
        for start in range(0, max(len(asked), 1), step):
            block, parts = asked[start : start + step], []
            for audience, own, user in _shared_out(audiences, block):
                found = best_items(audience, user[own], ranking.top, allowed)
                place = np.flatnonzero(own)[found.asked]
                columns = {"user": block.take(place), "rank": found.rank}
                scores = {"prediction": found.prediction, "known": found.known}
                parts.append(pd.DataFrame(columns | self._described(found.item) | scores, place))
            yield pd.concat(parts).sort_index(kind="stable")

    def save(self, folder: Path | str, overwrite: bool = False) -> Path:
        """Save it as an MLflow model. `overwrite` replaces an earlier one, and nothing else."""
        from ratinglab.serving.packaging import save

        return save(self, Path(folder).expanduser(), overwrite)

    @property
    def _item_counts(self) -> Indices:
        return self.trained.predictor.fallback.counts[len(self.users) :]

    def _described(self, item: Indices | slice) -> dict[str, Any]:
        titles = {} if self.titles is None else {"title": self.titles[item]}
        return {"item": self.item_ids[item], **titles}

    def _audiences(
        self, ratings: Ratings | None, asked: "pd.Index[str] | None", notify: Notify
    ) -> list[Audience]:
        """The trained users, and then the new users of `ratings`."""
        if ratings is None:
            return [self.trained]
        if isinstance(ratings, Mapping | pd.Series):
            ratings = pd.DataFrame(list(ratings.items()), columns=["item", "rating"])
        if not isinstance(ratings, UserRatings):
            ratings = read_user_ratings(ratings, self.scale, FROM_PYTHON)
        owners = ratings.user_ids or [self._only_stranger(asked)] * len(ratings.item_ids)
        if ratings.user_ids and len(both := self.users.intersection(pd.Index(owners))):
            raise UserError(
                f"ratings are for new users, and the model was trained on {listed(both)}; "
                "give their ratings another user id"
            )
        new = newcomers(self.trained, self.item_ids, self.prior, owners, ratings, notify)
        if asked is not None and len(asked) and not asked.isin(new.ids).any():
            raise UserError(f"the ratings are of {listed(new.ids)}, whom nothing is asked about")
        return [self.trained, new]

    def _only_stranger(self, asked: "pd.Index[str] | None") -> str:
        """Whom ratings without a user column belong to."""
        if asked is None:
            return NEW
        strangers = asked[positions(self.users, asked) < 0].unique()
        if len(strangers) == 1:
            return str(strangers[0])
        if len(strangers):
            raise UserError(
                f"the ratings could be those of any of {listed(strangers)}; give them a user column"
            )
        raise UserError(
            f"ratings are for new users, and the model was trained on {listed(asked.unique())}; "
            "ask under another user id"
        )


def _shared_out(
    audiences: Iterable[Audience], ids: "pd.Index[str]"
) -> Iterator[tuple[Audience, NDArray[np.bool_], Indices]]:
    """Each audience, which of `ids` it answers for, and where it has them.

    The trained one also answers for those whom nobody knows.
    """
    trained, *others = audiences
    left = np.ones(len(ids), bool)
    for audience in others:
        user = positions(audience.ids, ids)
        left &= user < 0
        yield audience, user >= 0, user
    yield trained, left, positions(trained.ids, ids)
