"""Telling which column is which, by its name or its position."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ratinglab.data.settings import ReadSettings
from ratinglab.errors import UserError

_PEOPLE = "user reviewer customer member rater reader profile person client author account"
_THINGS = "item movie anime product book film business game song track recipe joke beer article"


def _spellings(nouns: str) -> list[str]:
    endings = ("id", "", "idx", "no", "name")
    return [" ".join(noun + ending for noun in nouns.split()) for ending in endings]


# For each field, its usual names in falling order of preference. Names in one string tie.
_USUAL = {
    "user": ["userid", "user uid", *_spellings(_PEOPLE)],
    "item": ["itemid", "item iid asin isbn", *_spellings(_THINGS), "parentasin imdbid sku title"],
    "rating": [
        "rating ratings",
        "overall stars starrating userrating bookrating movierating reviewoverall myscore",
        "score reviewscore rate grade",
    ],
    "time": [
        "timestamp unixreviewtime unixtime ts",
        "datetime ratedat reviewtime createdat",
        "date reviewdate ratingdate daterated",
        "time",  # beside a date, it is likely the time of day
    ],
    "title": ["title movietitle booktitle itemtitle producttitle", "name itemname productname"],
}


@dataclass(frozen=True)
class Fields:
    """The columns wanted from a table, in the order that a table without a header has them."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()

    def wanted(self, options: ReadSettings) -> list[str]:
        return [*self.required, *(f for f in self.optional if options.column(f) != "none")]


RATINGS = Fields(("user", "item", "rating"), ("time", "title"))
PAIRS = Fields(("user", "item"))
NEW_RATINGS = Fields(("item", "rating"), ("user", "time"))
TITLES = Fields(("item", "title"))


def recognised(names: Sequence[str], fields: Fields, options: ReadSettings) -> int:
    """How many of `fields` have a column among `names`: the evidence that they are a header."""
    names = names[:1000]
    return sum(
        bool(_named(names, given) if given and not given.isdecimal() else _usual(names, field))
        for field in fields.wanted(options)
        for given in [options.column(field)]
    )


def by_name(
    file: str, names: Sequence[str], fields: Fields, options: ReadSettings
) -> dict[str, int]:
    """The position of each field that `names` has. Every required one must be there."""
    taken = _as_set(file, names, fields, options)
    # Titles come before items here, so that a list of titles never takes them for its ids.
    for field in reversed(fields.required) if fields is TITLES else fields.wanted(options):
        if field in taken:
            continue
        free = [name if at not in taken.values() else "" for at, name in enumerate(names)]
        found = _usual(free, field) or (_named(free, "id") if fields is TITLES else [])
        if len(found) > 1 and field != "title":
            rivals = " and ".join(quoted(names[at]) for at in found)
            advice = options.advice(f"{field}_column=")
            raise UserError(f"{file}: {rivals} could each be the {field} column; {advice}")
        if found:
            taken[field] = found[0]

    missing = [field for field in fields.required if field not in taken]
    spare = [at for at, name in enumerate(names) if _plain(name) and at not in taken.values()]
    if len(missing) == len(spare) == 1 and missing != ["rating"]:
        return {**taken, missing[0]: spare[0]}
    if missing:
        advice = options.advice(*(f"{field}_column=" for field in missing))
        clicks = " (without ratings these are clicks)" if missing == ["rating"] else ""
        raise UserError(
            f"{file}: cannot tell the {' and '.join(missing)} column among "
            f"{listed(names)}{clicks}; {advice}"
        )
    return taken


def by_position(file: str, width: int, fields: Fields, options: ReadSettings) -> dict[str, int]:
    """Columns without names: those that were set, then the other fields in their usual order."""
    taken = _as_set(file, [""] * width, fields, options)
    free = [at for at in range(width) if at not in taken.values()]
    # Beyond an item and a rating, new users' ratings are laid out as a dataset's are.
    unset = not taken and options.user_column is None
    order = RATINGS if fields is NEW_RATINGS and width > 2 and unset else fields
    usual = [field for field in order.wanted(options) if field in (*order.required, "time")]
    taken.update(zip([field for field in usual if field not in taken], free, strict=False))
    if any(field not in taken for field in fields.required):
        raise UserError(
            f"{file} has {width} column{'s' * (width != 1)}, but needs "
            f"{len(fields.required)}: {', '.join(fields.required)}"
        )
    return taken


def quoted(text: str) -> str:
    """A user's text, made safe and short enough for a one-line message."""
    return repr(text if len(text) <= 40 else text[:39] + "…")


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names[:12])) + (", …" if len(names) > 12 else "")


def _as_set(
    file: str, names: Sequence[str], fields: Fields, options: ReadSettings
) -> dict[str, int]:
    taken: dict[str, int] = {}
    for field in fields.wanted(options):
        if (given := options.column(field)) is None:
            continue
        setting = f"{options.prefix}{field}_column={given}"
        found = [int(given) - 1] if given.isdecimal() else _named(names, given)
        if len(found) != 1 or not 0 <= found[0] < len(names):
            have = f"are {listed(names)}" if any(names) else "have no names"
            raise UserError(
                f"{setting} must pick one column of {file}, whose columns {have} "
                f"(positions 1 to {len(names)})"
            )
        for other, at in taken.items():
            if at == found[0]:
                raise UserError(f"{setting}: that is already the {other} column")
        taken[field] = found[0]
    return taken


def _named(names: Sequence[str], given: str) -> list[int]:
    exact = [at for at, name in enumerate(names) if name == given]
    return exact or [at for at, name in enumerate(names) if name and _plain(name) == _plain(given)]


def _usual(names: Sequence[str], field: str) -> list[int]:
    plain = [_plain(name) for name in names]
    for tier in map(str.split, _USUAL[field]):
        if found := [at for at, name in enumerate(plain) if name in tier]:
            return found
    return []


def _plain(name: str) -> str:
    """`User-ID`, `user_id:token` and `User id (text)` all become `userid`."""
    return re.sub(
        r"^unnamed: \d+$|:(token|float)\w*$|[(\[].*[)\]]$|[\W_]", "", name[:100].casefold()
    )
