"""The base of every validated group of settings."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from ratinglab.errors import UserError


class Settings(BaseModel):
    """Immutable settings that refuse unknown keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any], prefix: str = "") -> Self:
        """Validate `values`, or raise a one-line `UserError` that names the key as it is typed."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            key, owner = _locate(cls, first["loc"])
            key = ".".join(filter(None, [prefix, key]))
            if first["type"] == "extra_forbidden":
                parent = key.rpartition(".")[0]
                keys = [f"{parent}.{name}".lstrip(".") for name in owner.model_fields]
                raise unknown("key", key, keys) from None
            if first["type"] == "missing":
                raise UserError(f"{key}= is required") from None
            reason = first["msg"].removeprefix("Value error, ").replace("Input should", "must")
            if isinstance(first["input"], Mapping):
                raise UserError(reason) from None
            raise UserError(f"{key}={first['input']}: {reason}") from None


def unknown(what: str, given: str, choices: Iterable[str]) -> UserError:
    """The error for a name that is not among `choices`, with the nearest one suggested."""
    valid = sorted(choices)
    nearest = [name for name in valid if name.endswith(f".{given}")]
    nearest += difflib.get_close_matches(given, valid, n=1)
    hint = f" (did you mean {nearest[0]}?)" if nearest else ""
    return UserError(f"unknown {what} '{given}'{hint}; choose from: {', '.join(valid)}")


def _locate(owner: type[Settings], location: tuple[int | str, ...]) -> tuple[str, type[Settings]]:
    """The dotted key at a pydantic error location, and the class that holds its last part."""
    name, *rest = location or ("",)
    field = owner.model_fields.get(str(name))
    if field and rest:
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, Settings):
                key, inner = _locate(kind, tuple(rest))
                return f"{name}.{key}", inner
    return str(name), owner
