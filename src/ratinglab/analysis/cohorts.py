"""Trials whose scores may be compared: the same data, split, protocol and training code."""

from dataclasses import dataclass, replace

import pandas as pd

from ratinglab.analysis.design import SEED, Design, design_of
from ratinglab.analysis.panels import MAX_GROUPS, Panel, panels_of
from ratinglab.analysis.shares import Shares, variance_shares
from ratinglab.analysis.trials import Metric, Trials, best_trial

DIGESTS = {"data_digest": "data", "split_digest": "split", "code_digest": "code"}
SHORT = 8  # hex digits of a digest in a label


@dataclass(frozen=True)
class Cohort:
    """Comparable trials and all that is computed from them. Nothing is pooled across cohorts.

    `identity` holds `dataset`, `protocol` and the DIGESTS; `label` names as much of it as tells
    this cohort from the others. `design` covers diverged and failed trials too. `best` is a
    trial, or None if none finished.
    """

    identity: dict[str, str]
    label: str
    trials: Trials
    metric: Metric
    by: str
    design: Design
    panels: tuple[Panel, ...]
    shares: Shares
    best: str | None


def cohorts_of(trials: Trials, by: str | None, metric: Metric) -> tuple[Cohort, ...]:
    """Analyse each cohort. Trials that were planned nowhere and never ran belong to none."""
    identities = pd.concat(
        [trials.settings[["dataset", "protocol"]], trials.runs[[*DIGESTS]]], axis=1
    )
    known = identities[identities["data_digest"] != ""].drop_duplicates()
    cohorts = []
    for _, identity in known.sort_values(list(known.columns)).iterrows():
        members = _tell_models_apart(trials.where((identities == identity).all(axis="columns")))
        finished = members.finished
        tried = members.where(members.runs["outcome"] != "missing")
        design, scored = design_of(tried), design_of(finished)
        key = by or _default_by(tried, design)
        cohorts.append(
            Cohort(
                identity={str(name): value for name, value in identity.items()},
                label=_label(identity, known),
                trials=members,
                metric=metric,
                by=key,
                design=design,
                panels=panels_of(members, key, scored, metric),
                shares=variance_shares(finished, scored, metric),
                best=best_trial(finished.runs, metric) if len(finished) else None,
            )
        )
    return tuple(cohorts)


def _default_by(trials: Trials, design: Design) -> str:
    """The activation where it varies, else the first factor that does."""
    for key in ("activation", "model", *design.factors):
        if key != SEED and 1 < len(trials.values(key)) <= MAX_GROUPS:
            return key
    return "activation" if trials.values("activation") else "model"


def _tell_models_apart(trials: Trials) -> Trials:
    """Two versions of a user's own model are two models: `mine@1f0c2a9b` and `mine@77d1e0c4`."""
    names, digests = trials.settings["model"], trials.runs["model_digest"]
    versions = digests[digests != ""].groupby(names).nunique()
    edited = names.isin(versions.index[versions > 1]) & (digests != "")
    if not edited.any():
        return trials
    labelled = names.where(~edited, names + "@" + digests.str[:SHORT])
    return replace(trials, settings=trials.settings.assign(model=labelled))


def _label(identity: "pd.Series[str]", known: pd.DataFrame) -> str:
    rivals = known[
        (known[["dataset", "protocol"]] == identity[["dataset", "protocol"]]).all(axis=1)
    ]
    parts = [identity["dataset"], f"protocol {identity['protocol']}"]
    for column, name in DIGESTS.items():
        if rivals[column].nunique() > 1:
            parts.append(f"{name} {identity[column][:SHORT]}")
            rivals = rivals[rivals[column] == identity[column]]
    return ", ".join(parts)
