"""Ids as callers give them, and as messages quote them."""

from typing import Any

import pandas as pd

from ratinglab.data.queries import read_pairs
from ratinglab.data.reading.names import quoted
from ratinglab.errors import UserError

SHOWN = 3


def as_ids(users: Any) -> "pd.Index[str]":
    """One id or several, as the text that the reader makes of them: 12.0 is `12`."""
    given = pd.Series(list(users) if pd.api.types.is_list_like(users) else [users])
    try:
        read = read_pairs(pd.DataFrame({"user": given, "item": "any"}))
    except UserError:
        raise UserError(f"users must be ids, none of them empty; got {users!r:.80}") from None
    return pd.Index(read.user_ids).take(read.user)


def listed(ids: "pd.Index[str]") -> str:
    """Such as `'7', '8', '9' and 12 more`."""
    rest = f" and {len(ids) - SHOWN:,} more" if len(ids) > SHOWN else ""
    return ", ".join(map(quoted, ids[:SHOWN])) + rest
