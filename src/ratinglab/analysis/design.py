"""What a sweep varied on purpose, told apart from the settings that merely followed."""

from dataclasses import dataclass

import pandas as pd

from ratinglab.analysis.trials import Trials, key_order

SEED = "seed"
LEVEL, RATE, KIND = "dropout", "dropout.rate", "activation.dropout_kind"


@dataclass(frozen=True)
class Design:
    """The factors of some comparable trials: the settings that vary independently.

    `unannounced` are those among them that no command named, as when a default in `conf/` is
    edited between two sweeps. The seed is noise, not a factor.
    """

    factors: tuple[str, ...]
    unannounced: frozenset[str]


def design_of(trials: Trials) -> Design:
    settings = trials.settings
    chosen = frozenset[str]().union(*trials.runs["chosen"])
    varying = [key for key in comparable_keys(trials) if len(trials.values(key)) > 1]
    factors = [
        key for key in varying if key in chosen and varies_within(settings, key, parents(key))
    ]
    unannounced: list[str] = []
    for key in varying:
        if key not in factors and varies_within(settings, key, [*factors, *unannounced]):
            unannounced.append(key)
    return Design(tuple(sorted(factors + unannounced, key=key_order)), frozenset(unannounced))


def comparable_keys(trials: Trials) -> list[str]:
    """The settings that a comparison may be about."""
    return [key for key in trials.settings.columns if key != SEED and not separates(key)]


def separates(key: str) -> bool:
    """Whether a setting decides which rows are scored or how, so that scores are not comparable."""
    return key == "protocol" or key.partition(".")[0] in ("dataset", "split")


def parents(key: str) -> list[str]:
    """The setting that `key` belongs to, if any: `optimizer` for `optimizer.lr`."""
    family, dot, _ = key.partition(".")
    return [family] if dot else []


def varies_within(settings: pd.DataFrame, key: str, others: list[str]) -> bool:
    """Whether two trials that agree on `others` have different values of `key`."""
    others = [other for other in others if other in settings]
    rows = set(settings.loc[settings[key] != "", [*others, key]].itertuples(index=False, name=None))
    return len(rows) > len({row[:-1] for row in rows})


def nested_in(settings: pd.DataFrame, key: str) -> list[str]:
    """The parent of `key`, if its values differ by parent, as learning rates do by optimizer."""
    present = settings[settings[key] != ""]
    return [
        parent
        for parent in parents(key)
        if parent in settings and len({frozenset(v) for _, v in present.groupby(parent)[key]}) > 1
    ]


def effective(trials: Trials) -> pd.DataFrame:
    """The settings that act on training.

    The dropout level acts only through the rate, and the kind does nothing at a rate of zero.
    """
    keys = [key for key in comparable_keys(trials) if key != LEVEL]
    acting = trials.settings[keys].copy()
    if KIND in acting:
        acting.loc[pd.to_numeric(trials.setting(RATE), errors="coerce") == 0, KIND] = ""
    return acting
