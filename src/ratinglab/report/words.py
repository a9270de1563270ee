"""How numbers and names are written, the same in sentences, tables and figures."""

import math
from collections.abc import Callable, Iterable, Sequence

from ratinglab.analysis.cohorts import Cohort
from ratinglab.analysis.contrasts import Contrast
from ratinglab.analysis.design import SEED
from ratinglab.analysis.paired import Estimate
from ratinglab.analysis.panels import Panel

NONE = "–"
PLAIN = {
    "dropout.rate": "dropout rate",
    "activation.dropout_kind": "dropout kind",
    "activation.init": "initialisation",
    "activation.l2": "dense-layer L2",
    "optimizer.lr": "learning rate",
}
Writer = Callable[[float], str]
# With the default seed, enough pairs for Holm's correction over four groups.
MORE_SEEDS = "add seed=1,2,3,4,5,6,7"


def _or_none(write: Writer) -> Writer:
    return lambda value: NONE if math.isnan(value) else write(value)


score = _or_none(lambda value: f"{value:.4f}" if abs(value) < 1e5 else f"{value:.2e}")
variance = _or_none(lambda value: f"{value:.2e}")
effect = _or_none(lambda value: f"{value:+.2f}")
ratio = _or_none(
    lambda value: f"{value:.2f}" if 0.1 <= value < 10 else f"{float(f'{value:.3g}'):g}"
)


@_or_none
def signed(value: float) -> str:
    if value == 0:
        return "0"
    return f"{value:+.4f}" if 5e-5 <= abs(value) < 1e5 else f"{value:+.0e}"


@_or_none
def p_value(value: float) -> str:
    if value < 1e-300:
        return "<1e-300"
    return f"{value:.4f}" if value >= 1e-3 else f"{value:.2e}"


@_or_none
def percent(value: float) -> str:
    return "<0.1%" if 0 < value < 0.0005 else f"{value:.1%}"


def interval(estimate: Estimate, write: Writer) -> str:
    return NONE if math.isnan(estimate.low) else f"{write(estimate.low)} to {write(estimate.high)}"


def with_interval(estimate: Estimate, write: Writer) -> str:
    bounds = "" if math.isnan(estimate.low) else f" ({interval(estimate, write)})"
    return write(estimate.value) + bounds


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def pairs(contrast: Contrast) -> str:
    """The number of pairs and their unit: "48 settings"."""
    return count(contrast.pairs, contrast.unit)


def more_rows(models: Iterable[str]) -> str:
    """The advantage of the models that solve themselves."""
    return (
        f"A confound: only {listed(models)}, needing no stopping epoch, also trained on the "
        "validation part."
    )


def listed(names: Iterable[str], most: int = 8) -> str:
    """ "a, b and c"."""
    items = list(names)
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def confounds(keys: Iterable[str]) -> str:
    """Settings in a sentence: "dropout rate and initialisation"."""
    return listed(PLAIN.get(key, key) for key in keys)


def group(name: str) -> str:
    return name or "(does not apply)"


def heading(panel: Panel) -> str:
    """What the trials of a panel share: "model=single"."""
    return " ".join(f"{key}={value}" for key, value in panel.fixed.items())


def dividing(panels: Sequence[Panel]) -> list[str]:
    """The settings that tell these panels apart."""
    keys = dict.fromkeys(key for panel in panels for key in panel.fixed)
    return [key for key in keys if len({panel.fixed.get(key) for panel in panels}) > 1]


def place(cohort: Cohort, panel: Panel) -> str:
    """What tells a panel from the others: "single, adam" or "model.depth=4"."""
    keys = [key for key in dividing(cohort.panels) if key in panel.fixed] or panel.fixed
    named = ("model", "activation", "optimizer")  # their values need no key
    return ", ".join(f"{key}=" * (key not in named) + panel.fixed[key] for key in keys)


def settings(cohort: Cohort) -> dict[str, str]:
    """Each trial as it would be typed: its values of all that varies in its cohort."""
    table = cohort.trials.settings
    usual = [key for key in ("model", "activation", "optimizer", "dropout") if key in table]
    keys = [
        *(cohort.design.factors or usual),
        *([SEED] if len(cohort.trials.values(SEED)) > 1 else []),
    ]
    return {
        trial: " ".join(f"{key}={value}" for key, value in zip(keys, row, strict=True) if value)
        for trial, row in zip(table.index, table[keys].to_numpy(), strict=True)
    }


def agreement(contrast: Contrast) -> str:
    """What the trials of a like-for-like contrast agree on."""
    return listed(
        f"{key}={values[0]}" if len(values) == 1 else f"the same {key}"
        for key, values in contrast.agreement.items()
    )
