"""From new users' ratings to an audience that can be asked like the trained one."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ratinglab.data.queries import UserRatings
from ratinglab.data.rows import Rows
from ratinglab.errors import UserError
from ratinglab.serving.audience import Audience, positions
from ratinglab.serving.ids import listed
from ratinglab.serving.prior import Prior


def newcomers(
    trained: Audience,
    item_ids: "pd.Index[str]",
    prior: Prior,
    owners: Sequence[str],
    ratings: UserRatings,
    notify: Callable[[str], None],
) -> Audience:
    """`owners` names the user of each rating. A rating of an unknown item says nothing usable."""
    from ratinglab.serving.fold_in import fold_in

    user, user_ids = pd.Index(owners).factorize()
    rated = pd.Index(ratings.item_ids)
    item = positions(item_ids, rated)
    if len(strange := rated[item < 0]):
        which = listed(strange.unique())
        if len(strange) == len(item):
            raise UserError(
                f"the model knows none of the rated items ({which}); "
                f"its item ids are such as {listed(item_ids)}"
            )
        notify(
            f"{len(strange):,} of {len(item):,} new ratings are left out, "
            f"as the model does not know their items: {which}"
        )
    rows = Rows(user.astype(np.int32), item, ratings.rating, len(user_ids), len(item_ids))
    rows = rows[np.lexsort((item, user))]
    rows = rows[rows.item >= 0]
    return Audience.of(list(user_ids), fold_in(trained.predictor, prior, rows), rows)
