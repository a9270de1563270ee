"""Trials whose scores may be compared: the same data, split, protocol and training code."""

from dataclasses import dataclass, replace
from pathlib import PurePath

import pandas as pd

from ratinglab.analysis.design import SEED, Design, design_of
from ratinglab.analysis.panels import MAX_GROUPS, Panel, panels_of
from ratinglab.analysis.shares import Shares, variance_shares
from ratinglab.analysis.trials import Metric, Trials, best_trial, key_order

DIGESTS = {"data_digest": "data", "split_digest": "split", "code_digest": "code"}
SHORT = 8  # hex digits of a digest in a label
_NAMING = {"dataset", "dataset.path", "dataset.titles"}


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


def cohorts_of(
    trials: Trials, by: str | None, within: str | None, metric: Metric
) -> tuple[Cohort, ...]:
    """Analyse each cohort. Trials that were planned nowhere and never ran belong to none."""
    identities = pd.concat(
        [trials.settings[["dataset", "protocol"]], trials.runs[[*DIGESTS]]], axis=1
    )
    known = identities[identities["data_digest"] != ""].drop_duplicates()
    rows = [identity for _, identity in known.sort_values(list(known.columns)).iterrows()]
    groups = [trials.where((identities == identity).all(axis="columns")) for identity in rows]
    cohorts = []
    for identity, group, label in zip(rows, groups, _labels(groups), strict=True):
        members = _tell_models_apart(group)
        finished = members.finished
        tried = members.where(members.runs["outcome"] != "missing")
        design, scored = design_of(tried), design_of(finished)
        key = by or _default_by(tried, within, design)
        cohorts.append(
            Cohort(
                identity={str(name): value for name, value in identity.items()},
                label=label,
                trials=members,
                metric=metric,
                by=key,
                design=design,
                panels=panels_of(members, key, within, scored, metric),
                shares=variance_shares(finished, scored, metric),
                best=best_trial(finished.runs, metric) if len(finished) else None,
            )
        )
    return tuple(cohorts)


def _default_by(trials: Trials, within: str | None, design: Design) -> str:
    """The activation where it varies, else the first factor that does."""
    for key in ("activation", "model", *design.factors):
        if key not in (SEED, within) and 1 < len(trials.values(key)) <= MAX_GROUPS:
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


def _labels(cohorts: list[Trials]) -> list[str]:
    """The data and protocol of each, then whichever settings and digests tell it from others."""
    labels = [f"{_data_name(one)}, protocol {one.values('protocol')[0]}" for one in cohorts]
    keys = {key for one in cohorts for key in one.settings.columns} - _NAMING
    traits = [
        [f"{key}={','.join(one.values(key))}" if one.values(key) else "" for one in cohorts]
        for key in sorted(keys, key=key_order)
        if key.partition(".")[0] in ("dataset", "split")
    ]
    for column, name in DIGESTS.items():
        traits.append([f"{name} {one.runs[column].iloc[0][:SHORT]}" for one in cohorts])
    for trait in traits:
        kinds = pd.Series(trait).groupby(labels).transform("nunique")
        labels = [
            f"{label}, {value}" if count > 1 and value else label
            for label, value, count in zip(labels, trait, kinds, strict=True)
        ]
    return labels


def _data_name(trials: Trials) -> str:
    (name,), paths = trials.values("dataset"), trials.values("dataset.path")
    return PurePath(paths[0]).name or name if name == "file" and paths else name
