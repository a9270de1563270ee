"""`KEY=VALUE` arguments, in Hydra's override grammar."""

from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, QuotedString
from hydra.errors import HydraException

from ratinglab.errors import UserError

MAX_TRIALS = 20_000

# Each key with the values that it takes; more than one value makes a sweep.
Axes = dict[str, list[Any]]


def parse_overrides(arguments: Sequence[str], *, text: Collection[str], sweep: bool) -> Axes:
    """The values of each key. A later argument replaces an earlier one with the same key.

    Args:
        arguments: As typed. Hydra's `+` prefix is allowed and never needed.
        text: Keys that hold names or paths, whose values never become numbers or lists.
        sweep: Whether a key may list several values.
    """
    axes: Axes = {}
    for argument in arguments:
        key, equals, typed = argument.lstrip("+").partition("=")
        if not (key and equals):
            raise UserError(f"expected KEY=VALUE, got '{argument}'; --help lists the keys")
        values = _values(typed)
        several = len(values) > 1
        words = all(isinstance(value, str) for value in values)
        if key in text and typed != "null" and (not words or (several and not sweep)):
            values = [typed]
        elif several and not sweep:
            raise UserError(f"{argument} lists several values; {_remedy(key, typed)}")
        if not 0 < len(values) <= MAX_TRIALS:
            raise UserError(f"{argument} must give between 1 and {MAX_TRIALS:,} values")
        axes[key] = values
    return axes


def _remedy(key: str, typed: str) -> str:
    if key.endswith((".scale", ".not_rated")):
        return f"write them as one list, '{key}=[{typed}]'"
    return "a sweep needs `train -m`"


def _values(typed: str) -> list[Any]:
    try:
        override = OverridesParser.create().parse_override(f"key={typed}")
    except HydraException:
        return [typed]  # Accents, brackets and the like, which the grammar wants quoted.
    if not override.is_sweep_override():
        return [override.value()]
    if not (override.is_choice_sweep() or override.is_range_sweep()):
        raise UserError(f"'{typed}' is not a list of values; use a,b,c or range(start,stop,step)")
    return [_plain(value) for value in islice(override.sweep_iterator(), MAX_TRIALS + 1)]


def _plain(value: Any) -> Any:
    if isinstance(value, QuotedString | list | dict):
        return Override._convert_value(value)
    return value
